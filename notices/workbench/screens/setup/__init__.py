"""Guided set-up: the checklist, and the creditor's profile, products, codes and people."""
