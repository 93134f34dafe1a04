"""The command line: the only importer of typer, and the only printer."""
