"""The text output that several commands share. Output that only one command prints is in that command's module."""
