"""What release 889ff3f stored opens whole. `889ff3f/make.py` tells the lender's story.

The tests share one upgraded installation, and run in this order: first those that change nothing.
"""

import base64
import hashlib
import hmac
import json
import os
import re
from collections import Counter, deque
from contextlib import closing, contextmanager
from urllib.parse import urlsplit
from uuid import uuid4
from zipfile import ZipFile

import pandas as pd
import psycopg
import pytest

import scoring
from tests.helpers.layout_samples import drawn, without_footers
from tests.helpers.lender import pdf_text
from tests.helpers.loopback import serving
from tests.helpers.pages import hidden_fields, links
from tests.helpers.smtp import ScriptedMailServer
from tests.upgrade.installation import FACTS, RELEASE, Installation, old_postgres, old_sqlite
from tests.upgrade.tables import describe_tables

pytestmark = pytest.mark.database

OLD = {notice["id"]: notice for notice in FACTS["notices"]}
POSTED = json.loads((RELEASE / "decisions.json").read_text())
OFFICER, APPROVER = "sample-officer", "sample-approver"
WORKBENCH = "/admin/sample"


@contextmanager
def empty_database():
    """The URL of a new Postgres database, or nothing where the tests run on SQLite."""
    server = os.environ.get("DATABASE_URL", "")
    if not server.startswith("postgres"):
        yield ""
        return
    name = f"upgrade_{uuid4().hex}"
    with psycopg.connect(server, dbname="postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def mail():
    server = ScriptedMailServer()
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def receiver():
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def site(tmp_path_factory, mail, receiver):
    home = tmp_path_factory.mktemp("upgraded")
    with empty_database() as url:
        if url:
            old_postgres(url, webhook_url=receiver.url)
        else:
            old_sqlite(home, webhook_url=receiver.url)
        settings = {"DATABASE_URL": url, "EMAIL_URL": mail.url, "REASONBOOK_PRIVATE_WEBHOOKS": "yes"}
        with closing(Installation(home, **settings)) as site:
            assert "The tables are up to date" in site.run("setup")
            yield site


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def words_in(pdf):
    """All but the footers and spaces, which belong to the layout."""
    return without_footers(drawn(pdf))


def assert_records_are_whole(site):
    assert "The ledger is intact" in site.run("verify", "--checkpoints", RELEASE / "checkpoints.jsonl")
    replayed = site.run("replay")
    assert "No differences" in replayed
    assert "1 of the decisions are purged" in replayed


def assert_notices_are_as_they_were(site, texts=None):
    """A letter in `texts` has not left and may be drawn again, in today's layout but with the same words."""
    now = {notice["id"]: notice for notice in site.notices()}
    for key, old in OLD.items():
        found = now[key] | {"pdf": old["pdf"] and sha256(site.pdf(old))}
        if texts and key in texts and words_in(site.pdf(old)) == texts[key]:
            found["pdf"] = old["pdf"]
        assert {name: found[name] for name in old} == old


def emails_to(mail, name):
    return [message for message in mail.kept if f"{name}@example.com" in message["To"]]


def attached_text(message):
    return pdf_text(next(part for part in message.walk() if part.get_filename()).get_payload(decode=True))


def test_the_upgraded_tables_are_those_of_a_new_installation(site, db):
    assert site.tables() == describe_tables()


def test_the_old_ledger_verifies_and_the_old_reasons_replay(site):
    assert_records_are_whole(site)


def test_every_notice_stands_where_it_stood(site):
    assert {"sent", "link_sent", "printing", "to_print", "to_email", "held"} <= {
        notice["state"] for notice in OLD.values()
    }
    assert_notices_are_as_they_were(site)


def test_every_old_letter_is_byte_for_byte_the_same_in_a_new_pack(site):
    site.run("evidence", "new.zip", "--since", "2027-01-01")
    assert "The pack is intact" in site.run("verify", "new.zip", "--public-key", FACTS["public_key"])
    with ZipFile(site.home / "new.zip") as pack:
        letters = [sha256(pack.read(name)) for name in pack.namelist() if name.endswith(".pdf")]
    assert sorted(letters) == sorted(FACTS["letters"])


def test_the_old_pack_verifies(site):
    output = site.run("verify", RELEASE / "pack.zip", "--public-key", FACTS["public_key"])
    assert "The pack is intact" in output


def test_the_old_frozen_model_keeps_its_hash_and_gives_scikit_learns_scores():
    model, rows = scoring.load(RELEASE / "frozen.model"), pd.read_csv(RELEASE / "scores.csv")
    assert model.sha256 == FACTS["model_sha256"]
    assert model.score(rows.drop(columns="score")) == pytest.approx(rows.score.to_numpy(), abs=1e-12)


def test_the_old_backup_restores_whole_and_paused(tmp_path):
    with empty_database() as url, closing(Installation(tmp_path, DATABASE_URL=url)) as restored:
        assert "Delivery is paused" in restored.run("restore", RELEASE / "backup.zip")
        assert_records_are_whole(restored)
        assert_notices_are_as_they_were(restored)
        assert "Delivery is paused" in restored.get(f"{WORKBENCH}/home/", by=OFFICER).text


def test_a_backup_of_a_later_release_is_refused(tmp_path):
    with ZipFile(RELEASE / "backup.zip") as old, ZipFile(tmp_path / "later.zip", "w") as later:
        manifest = json.loads(old.read("manifest.json"))
        later.writestr("manifest.json", json.dumps(manifest | {"migrations": [["core", "9999_later"]]}))
    with closing(Installation(tmp_path)) as empty, pytest.raises(AssertionError, match="A later release"):
        empty.run("restore", "later.zip")


def test_every_page_about_the_old_records_opens(site):
    """Follows the workbench's own links. Decisions differ most, so all of theirs are opened."""
    waiting, seen, shapes = deque([f"{WORKBENCH}/home/"]), set(), Counter()
    while waiting:
        answer = site.get(path := waiting.popleft(), by="admin")
        assert answer.status == 200 or (answer.status == 410 and "purged" in answer.text), path
        for link in links(answer.content.decode("latin-1")):
            if not (link.startswith(f"{WORKBENCH}/") and urlsplit(link).path.endswith("/")):
                continue
            shape = re.sub(r"\d+", "N", link.partition("?")[0])
            if link not in seen and (shapes[shape] < 3 or shape == f"{WORKBENCH}/decisions/N/"):
                seen.add(link)
                shapes[shape] += 1
                waiting.append(link)
    assert {f"{WORKBENCH}/studies/{FACTS['study']}/", f"{WORKBENCH}/requests/1/"} <= seen
    assert "REFUSED" in site.get(f"{WORKBENCH}/intake/refused/", by=OFFICER).text


def test_decisions_that_are_sent_again_are_still_repeats(site):
    assert "2 already stored." in site.run("ingest", RELEASE / "decisions.csv")
    rows = site.api("decisions/", POSTED).json()["results"]
    assert [(row["reference"], row["status"]) for row in rows] == [(r["reference"], "repeat") for r in POSTED]


def test_work_that_was_queued_is_finished(site, mail):
    assert "paused" not in site.work()
    assert [notice["state"] for notice in site.notices("QUEUED-1")] == ["sent"]
    assert [message["To"].addresses[0].username for message in mail.kept] == ["queued-1"]
    assert "v3" in site.get(f"{WORKBENCH}/models/3/", by=OFFICER).text


def test_the_upgrade_holds_and_rewords_no_letter_that_was_right(site, mail):
    """A change that was scheduled takes effect, and an open one is approved. Neither is in any old letter."""
    texts = {key: words_in(site.pdf(old)) for key, old in OLD.items() if old["state"] == "to_print"}
    site.work()
    emailed = len(mail.kept)
    site.work(hours=3)
    path = f"{WORKBENCH}/approvals/{FACTS['proposal']}/"
    hidden = {name: values[-1] for name, values in hidden_fields(site.get(path, by=APPROVER)).items()}
    site.post(path, by=APPROVER, action="approve", **hidden)
    site.work()
    assert_notices_are_as_they_were(site, texts)
    assert len(mail.kept) == emailed


def test_an_unopened_link_still_opens_its_letter(site):
    link = FACTS["links"]["unopened@example.com"]
    assert "Amount of debt" in site.post(link, answer="62701").text
    [notice] = site.notices("UNOPENED")
    assert (notice["state"], notice["channel"]) == ("sent", "link")
    assert sha256(site.get(f"{link}notice.pdf").content) == OLD[notice["id"]]["pdf"]


def test_a_print_run_that_was_started_holds_its_letter(site):
    answer = site.post(f"{WORKBENCH}/print-runs/{FACTS['print_run']}/download/", by=OFFICER, form="pdf")
    [notice] = site.notices("PRINTING")
    assert sha256(site.pdf(notice)) == OLD[notice["id"]]["pdf"]
    assert pdf_text(answer.content) == pdf_text(site.pdf(notice))


def test_a_paused_notice_goes_when_the_pause_is_lifted(site, mail):
    assert not emails_to(mail, "paused")
    site.post(f"{WORKBENCH}/pauses/{FACTS['pause']}/resume/", by=OFFICER)
    site.work()
    assert [notice["state"] for notice in site.notices("PAUSED")] == ["link_sent"]
    assert len(emails_to(mail, "paused")) == 1


def test_new_decisions_go_out_under_the_old_set_up(site, mail, receiver):
    """The Spanish wording is that of the proposal and of the scheduled change."""
    old = {row["reference"]: row for row in POSTED}
    expected = {
        "MODEL": ("en", ["Amount of debt", "Payment history", "Amount of income", "Sample Credit Bureau"]),
        "COLORADO": ("es", ["Su nivel de deuda", "Nivel de ingresos", "Colorado"]),
        "RULES": ("es", ["Quiebra declarada"]),
    }
    for reference, (language, _) in expected.items():
        person = old[reference]["applicants"][0]
        person = person | {"email": f"new-{reference.lower()}@example.com", "language": language}
        answer = site.api(
            "decisions/", old[reference] | {"reference": f"NEW-{reference}", "applicants": [person]}
        )
        assert answer.status == 201, answer.text
    site.work()
    for reference, (_, phrases) in expected.items():
        [message] = emails_to(mail, f"new-{reference.lower()}")
        assert [phrase for phrase in phrases if phrase not in attached_text(message)] == []

    call = next(call for call in receiver.calls if b"NEW-MODEL" in call.body)
    secret = base64.b64decode(FACTS["throwaway_webhook_secret"].removeprefix("whsec_"))
    signed = f"{call.headers['Webhook-Id']}.{call.headers['Webhook-Timestamp']}.".encode() + call.body
    signature = base64.b64encode(hmac.digest(secret, signed, "sha256")).decode()
    assert call.headers["Webhook-Signature"] == f"v1,{signature}"


def test_paper_still_follows_a_link_that_stays_unopened(site):
    [notice] = site.notices("UNOPENED-ES")
    emailed = words_in(site.pdf(notice))
    site.work(days=18)  # to 30 January, five days before the deadline
    [notice] = site.notices("UNOPENED-ES")
    assert (notice["state"], notice["cause"]) == ("to_print", "link_unopened")
    assert words_in(site.pdf(notice)).replace("30deenero", "12deenero") == emailed


def test_old_and_new_records_verify_and_replay_together(site):
    assert_records_are_whole(site)
