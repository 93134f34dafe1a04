"""One module for each format in which a repository lists skills."""
