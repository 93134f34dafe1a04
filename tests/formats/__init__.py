"""Homes as each released format version left them.

`python -m tests.formats.sample VERSION` records the samples that a version lacks, with the skillpm that the tests run.
"""
