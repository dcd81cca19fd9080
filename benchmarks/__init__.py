"""Measurements. `python -m benchmarks` runs those of speed, and `python -m benchmarks.NAME` the others."""
