import pytest


@pytest.fixture(params=["weasyprint", "typst"])
def each_engine(request, monkeypatch):
    pytest.importorskip(request.param, reason=f"needs the extra `{request.param}`")
    monkeypatch.setenv("REASONBOOK_PDF_ENGINE", request.param)
