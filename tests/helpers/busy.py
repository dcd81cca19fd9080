"""A lender with one of everything that a page can name, whose users typed markup wherever they could."""

import csv
import io
import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.apps import apps
from django.urls import reverse

from notices.api.keys import create_key
from notices.audit.holds import place_hold
from notices.core import approvals
from notices.core.models import DataKey
from notices.credit_models import model_reports
from notices.credit_models.models import ModelUpload
from notices.decisions.ingest.profiles import add_profile
from notices.decisions.ingest.uploads import upload_actions as uploads
from notices.decisions.models import ImportProfile
from notices.decisions.requests import record_request
from notices.delivery.channels import paper
from notices.delivery.models import Webhook
from notices.lenders import people
from notices.lenders.models import ProductPolicy, Role
from notices.letters import notice_actions
from notices.letters.models import Pause
from notices.studies.models import Study
from notices.studies.orders import order_study
from notices.studies.quarterly.orders import order_report
from notices.studies.quarterly.quarter import Quarter
from notices.wording.models import Phrase, WordingRequest
from notices.workbench.routing import screens
from tests.helpers.lender import Lender, denial
from tests.helpers.sending import declined, on_paper

MARKUP = "<script>alert(1)</script>"
NAME = "=cmd|calc <i>{{7*7}}</i>\r\nBcc: Quillfeather"
STREET, EMAIL = "12 Zzyzx Hollow", "quillfeather@example.com"
APPLICANT = {"name": NAME, "address": STREET, "email": EMAIL}
ROWS = [("U-1", "approved"), ("U-2", "=maybe")]
PERSONAL = ["quillfeather", "zzyzx"]
QUERIES = {
    "library/reasons": {"language": "en", "situation": "high"},
    "notices/confirm/": {"cause": "review"},
}
# These work through every decision that a search finds.
WHOLE_POPULATION = {"population_csv", "population_xlsx", "hmda_csv", "replay_matches"}
READING_BY_POST = {
    "search",
    "find",
    "unmask",
    "population_csv",
    "hmda_csv",
    "population_xlsx",
    "evidence",
    "ledger_proof",
    "reconcile",
    "quarterly_reports",
}


@dataclass
class Busy:
    lender: Lender
    objects: dict[str, Any]  # by the start of the paths that name each


def night_file():
    file = io.StringIO()
    rows = [[reference, outcome, "2026-03-09", NAME, STREET, EMAIL] for reference, outcome in ROWS]
    csv.writer(file).writerows([["reference", "outcome", "decided_date", "name", "address", "email"], *rows])
    return file.getvalue().encode()


def busy(lender):
    creditor, product = lender.creditor, lender.product
    officer, at = {"by": lender.officer, "now": lender.now}, lender.now
    administrator = {"by": lender.user(Role.ADMINISTRATOR), "now": at}
    notice = lender.decide(denial("A-1", applicant=APPLICANT))
    lender.decide(on_paper(MARKUP, name=NAME, address=STREET), declined("=A-3", **APPLICANT))
    run = paper.start_run(creditor=creditor, **officer)
    paper.record_download(run=run, form="pdf", **officer)

    stored = uploads.receive(content=night_file(), name="night.csv", creditor=creditor, **officer)
    uploads.check(upload=stored, mode="history", **officer)
    lender.work()
    stored.refresh_from_db()
    uploads.store(upload=stored, seen=stored.run, **officer)
    version = creditor.model_versions.get()
    model_reports.order_report(version=version, **officer)
    lender.work()

    people.invite(creditor=creditor, email="new@example.com", roles=[Role.AUDITOR], **administrator)
    reason, key = lender.reason("debt"), DataKey.create()
    webhook = Webhook(creditor=creditor, url="https://hooks.example.com/", created_at=at, key=key).encrypt(
        "secret"
    )
    webhook.save()  # no work is done after this, so it is never called
    failed = ModelUpload(creditor=creditor, by=lender.officer, label="v9", terms={}, asked_at=at, key=key)
    failed.encrypt(MARKUP).save()
    asked = {"decision": notice.decision, "applicant": notice.applicant, "received_date": date(2026, 3, 10)}
    draft = ProductPolicy.current(product, at).revised(printed_name=MARKUP)
    profile = ImportProfile(columns={MARKUP: "reference"}, words={"outcome": {MARKUP: "denied"}})
    drift = Study.SETTINGS[Study.Kind.DRIFT]()
    return Busy(
        lender,
        {
            "approvals": approvals.propose(draft=draft, **officer),
            "connections/keys": create_key(creditor=creditor, name=MARKUP, scopes=["audit"], **administrator)[
                0
            ],
            "connections/webhooks": webhook,
            "decisions": notice.decision,
            "intake/amend": notice.decision,
            "intake/overturn": notice.decision,
            "intake/profiles": add_profile(
                creditor=creditor, name="night", draft=profile, **officer
            ).draft.feed,
            "intake/uploads": uploads.receive(
                content=night_file(), name=MARKUP, creditor=creditor, **officer
            ),
            "library/phrases": Phrase.objects.filter(reason=reason).first(),
            "library/reasons": reason,
            "library/suggestions": WordingRequest.objects.create(
                reason=reason, situation="any", form="action", text=MARKUP, by=lender.officer, asked_at=at
            ),
            "models": version,
            "models/reports": version.reports.get(),
            "models/uploads": failed,
            "notices": notice,
            "pauses": notice_actions.pause_sending(pause=Pause(creditor=creditor, note=MARKUP), **officer),
            "people": lender.approver,
            "people/invitations": creditor.invitations.get(),
            "print-runs": run,
            "reports": order_report(creditor=creditor, quarter=Quarter(2026, 1), **officer),
            "requests": record_request(kind="review", text=f"{NAME} {MARKUP}", **asked, **officer),
            "retention/holds": place_hold(creditor=creditor, matter=MARKUP, **officer),
            "setup/bureaus": creditor.bureaus.get(),
            "setup/products": product,
            "studies": order_study(creditor=creditor, settings=drift, model_version=version, **officer),
        },
    )


def addresses(site, creditor):
    """Each of a creditor's pages, at the address that names the busy lender's own objects."""
    others = {
        "person": site.objects["notices"].applicant_id,
        "position": 1,
        "kind": "drift",
        "table": "scores",
    }
    for screen in filter(lambda screen: screen.rights, screens().values()):
        names = re.findall(r"<\w+:(\w+)>", screen.path)
        owner = screen.path.partition("/<int:pk>")[0]
        parts = {name: site.objects[owner].pk if name == "pk" else others[name] for name in names}
        yield (
            screen,
            reverse(
                f"admin:{screen.name}", kwargs={"creditor": creditor.code, **parts}, query=QUERIES.get(owner)
            ),
        )


def every_row():
    """The whole database, by table."""
    return {
        model._meta.label_lower: list(model._base_manager.order_by("pk").values_list())
        for model in apps.get_models(include_auto_created=True)
    }
