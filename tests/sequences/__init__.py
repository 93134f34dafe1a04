"""Seeded random teamwork, judged only by what skillpm prints and what it leaves on disk."""
