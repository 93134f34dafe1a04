"""The commands that answer for one host: which copy it loads, and how skills combine."""
