"""From an empty folder, with no settings."""

import csv
import email
import email.policy
import re
import sqlite3
import stat

import requests

from tests.helpers.lender import pdf_text
from tests.helpers.pango import without_pango


def test_the_demo_ends_with_notices_even_without_pango_and_can_be_run_twice(fresh):
    fresh.environment |= without_pango(fresh.folder)
    first, second = (fresh.run("demo", "--no-serve", "--decisions", 70) for _ in range(2))
    assert "draws its PDFs with Typst" in first
    assert "REASONBOOK_PDF_ENGINE=typst reasonbook serve" in second
    fresh.environment["REASONBOOK_PDF_ENGINE"] = "typst"
    passwords = [re.search(r"officer +(\S+)", output)[1] for output in (first, second)]
    assert passwords[0] != passwords[1]
    assert "This is the demo's database" in fresh.run("setup")
    said = fresh.run("ingest", "home/decisions.csv").splitlines()
    assert said == ["Unknown reason “R17”, met 1 time.", "70 already stored."]

    fresh.run("export", "out")
    rows = list(csv.DictReader((fresh.folder / "out/index.csv").open()))
    held = {row["cause"] for row in rows if row["state"] == "held"}
    assert held == {
        "no_address",
        "score_mismatch",
        "unknown_model",
        "silent_on_reports",
        "unknown_code",
        "second_review",
        "review_disagreed",
    }
    sent = next(row for row in rows if row["channel"] == "email" and row["kind"] == "denial")
    pdf = (fresh.folder / "out" / sent["pdf"]).read_bytes()
    assert sent["reference"] in pdf_text(pdf)
    message = email.message_from_bytes(
        (fresh.folder / "out" / sent["eml"]).read_bytes(), policy=email.policy.default
    )
    assert next(message.iter_attachments()).get_content() == pdf
    assert list((fresh.folder / "home/outbox").glob("*.eml"))

    assert requests.get(fresh.serve(), timeout=60).status_code == 200

    demo = (fresh.folder / "home/decisions.csv").read_text()
    (fresh.folder / "real.csv").write_text(
        demo.replace("DEMO-", "LOS-").replace("@example.com", "@example.org")
    )
    fresh.run("ingest", "real.csv", "--mode", "history")
    assert "holds real data" in fresh.run("demo", "--no-serve", fails=True)


def test_a_missing_or_wrong_master_key_stops_start_up_and_is_never_replaced(fresh):
    assert "reasonbook setup" in fresh.run("work", "--until-idle", fails=True)
    assert "sign in as admin" in fresh.run("setup")
    key = fresh.folder / "home/master.key"
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert sqlite3.connect(fresh.folder / "home/db.sqlite3").execute("PRAGMA journal_mode").fetchone() == (
        "wal",
    )

    key.unlink()
    assert "restore the key" in fresh.run("setup", fails=True)
    assert not key.exists()
    key.write_text("A" * 43 + "=")
    assert "not the master key" in fresh.run("serve", fails=True)
