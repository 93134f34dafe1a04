"""What is particular to the programs that load skills."""
