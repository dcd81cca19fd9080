"""Model versions: uploading, mapping, validating, comparing and retiring them."""
