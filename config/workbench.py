"""django-unfold's settings. The palette is in workbench/frame.css, so that no page needs inline CSS."""

UNFOLD = {"SITE_TITLE": "Reasonbook", "SITE_HEADER": "Reasonbook"}
