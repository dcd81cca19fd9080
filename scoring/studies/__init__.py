"""What the reject-inference, fair-lending and drift studies share."""
