"""The phrasing library: its grid, its reasons, the phrase editor and the sheet for counsel."""
