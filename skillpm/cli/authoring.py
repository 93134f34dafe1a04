"""The commands for those who write and review skills."""
