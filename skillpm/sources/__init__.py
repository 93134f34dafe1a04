"""Finding skills in a source, whether it is a git commit, a folder or a zip."""
