"""Decisions on their way in: by file, by hand, the rows that were refused, and reconciling."""
