"""Reads rolebox's roles, its lockfile and the skills that a role loads, by the same rules as rolebox."""
