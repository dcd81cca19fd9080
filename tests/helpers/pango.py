"""WeasyPrint needs Pango, which pip cannot install."""

import os
from functools import cache

import pytest


@cache
def has_pango():
    try:
        import weasyprint  # noqa: F401
    except OSError:
        return False
    return True


def skip_without_pango():
    if not has_pango():
        pytest.skip("WeasyPrint needs the Pango library")


def without_pango(folder):
    """The environment of a process in which WeasyPrint fails to load, as it does without Pango."""
    (folder / "no-pango").mkdir()
    (folder / "no-pango/weasyprint.py").write_text("raise OSError('cannot load library libpango-1.0-0')")
    paths = [str(folder / "no-pango"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(paths), "REASONBOOK_PDF_ENGINE": ""}
