"""Measurements of whole skillpm processes. Run each with `python -m benchmarks.NAME` from the checkout."""
