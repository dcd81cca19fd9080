"""Runs the studies of `scoring` on stored decisions."""
