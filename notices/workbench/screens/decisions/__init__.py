"""Decisions: the list, one decision's page, and what an officer can do from there."""
