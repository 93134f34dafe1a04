"""Frozen values and their text forms. No I/O."""
