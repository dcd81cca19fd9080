"""The pages for auditors and examiners."""
