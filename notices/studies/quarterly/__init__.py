"""The quarter's report for a board or a partner bank."""
