"""A home as each released format version left it. `python -m tests.formats.sample VERSION` records the current one."""
