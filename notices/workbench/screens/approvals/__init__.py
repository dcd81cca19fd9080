"""Approvals: one inbox and one page for every kind of proposal."""
