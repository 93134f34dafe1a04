"""One module for each command. Each takes a `Workspace` and returns a value for `cli` to show."""
