"""The three-way merge, diffs and patches. Nothing here reads or writes a file."""
