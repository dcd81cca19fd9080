"""After a day's work, nothing personal can be read in the database or the logs."""

import logging

from django.contrib.sessions.models import Session
from django.test import Client

from notices.core.logs import PrivateFormatter
from notices.core.models import DataKey
from notices.delivery.models import PageLink
from notices.letters import layout
from tests.helpers.busy import APPLICANT, EMAIL, NAME, PERSONAL, busy, every_row
from tests.helpers.lender import Lender, outcome, pdf_text
from tests.helpers.sending import declined
from tests.helpers.smtp import smtp  # noqa: F401
from tests.helpers.visitor import Visitor


def a_days_work(lender, smtp, monkeypatch):  # noqa: F811
    def crash(*args, **kwargs):
        raise ValueError(f"Cannot draw {NAME}")

    monkeypatch.setitem(smtp.AT_RECIPIENT, "refuse_recipient", f"550 5.1.1 <{EMAIL}>: no such user")
    smtp.script.append("refuse_recipient")
    assert outcome(lender.decide(declined("bounces", **APPLICANT))) == ("to_print", "bounced")
    with monkeypatch.context() as patch:
        patch.setattr(layout, "to_pdf", crash)
        assert outcome(lender.decide(declined("crashes", **APPLICANT))) == ("held", "error")
    lender.set_policy(delivery="link")
    lender.decide(declined("by-link", **APPLICANT))
    lender.set_policy(delivery="email")
    site = busy(lender)

    token = PageLink.objects.earliest("pk").token
    Client().get(f"/letter/{token}/")
    Client().get(f"/letter/{token}/mistyped")
    officer = Visitor(lender.officer, lender.creditor)
    for page in (officer.post("find", text=EMAIL), officer.post("find", text="quillfeather")):
        assert "quillfeather" not in str(page.redirect_chain)
    officer.get("decision", site.objects["decisions"].pk)
    assert lender.creditor.refused_rows.exists()
    return token


def readable(value):
    if not isinstance(value, bytes | memoryview):
        return str(value)
    value = bytes(value)
    return pdf_text(value) if value.startswith(b"%PDF") else value.decode("latin-1")


def leaking_tables():
    texts = {table: " ".join(readable(v) for row in rows for v in row) for table, rows in every_row().items()}
    texts["sessions, decoded"] = str([session.get_decoded() for session in Session.objects.all()])
    return {table for table, text in texts.items() if any(word in text.lower() for word in PERSONAL)}


def test_the_database_and_the_logs_name_no_applicant(lender, smtp, caplog, monkeypatch):  # noqa: F811
    caplog.set_level(logging.DEBUG, "notices")
    caplog.handler.setFormatter(PrivateFormatter())
    token = a_days_work(lender, smtp, monkeypatch)
    assert leaking_tables() == set()
    assert '"exception": "ValueError"' in caplog.text
    assert '"status_code": 404' in caplog.text
    assert not [word for word in (*PERSONAL, token.lower()) if word in caplog.text.lower()]


def test_the_same_search_finds_the_applicant_with_encryption_off(db, smtp, monkeypatch):  # noqa: F811
    monkeypatch.setattr(DataKey, "encrypt", lambda key, plain: plain)
    monkeypatch.setattr(DataKey, "decrypt", lambda key, sealed: bytes(sealed))
    a_days_work(Lender.made_live(), smtp, monkeypatch)
    tables = {"decisions.contact", "decisions.refusedrow", "decisions.uploadpart", "letters.issuedletter"}
    assert tables <= leaking_tables()
