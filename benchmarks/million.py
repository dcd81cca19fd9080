"""Every page, auditor's query and worker's claim with a million decisions stored, against ten thousand."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from django.apps import apps
from django.db import connection, transaction
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from benchmarks.costs import at_most, heading, metered, row
from benchmarks.earlier_steps import finished_report, later_pages
from benchmarks.history import History
from notices.api.keys import create_key
from notices.api.models import Scope
from notices.core.models import Installation, Task, User
from notices.decisions.models import ApplicationWork
from notices.delivery import email_queue
from notices.delivery.models import Webhook
from notices.lenders import roles
from notices.lenders.models import Creditor, Product, Role
from notices.letters.models import IssuedLetter, NoticeStatus, Pause, State
from notices.pipeline import process, worker
from tests.helpers.busy import EMAIL, WHOLE_POPULATION, Busy, addresses, busy
from tests.helpers.clock import Clock
from tests.helpers.lender import Lender
from tests.helpers.services import Site

REPEATS = 3
SMALL = 10_000
MAKING_A_REPORT = "Worker: making a quarterly report"

Probes = Iterator[tuple[str, Callable[[], object]]]


class NoAnswer(Exception):
    """The page needs an earlier step, or a POST."""


def against_ten_thousand(site: Site) -> None:
    large = int(os.environ.get("DECISIONS", 1_000_000))
    logging.getLogger("django.request").setLevel(logging.ERROR)
    with Clock().running() as clock:
        history, bank = set_up(clock)
        probes = probes_of(bank)
        history.grow_to(SMALL)
        with transaction.atomic():  # or loading the report's libraries would count against the smaller size
            finished_report(bank.lender)
            transaction.set_rollback(True)
        small = measure(site, probes) | measure_after_steps(site, bank.lender)
        history.grow_to(large)
        report(small, measure(site, probes) | measure_after_steps(site, bank.lender), large)
    for name in probes:
        if name not in small:
            print(f"Left out: {name}")


def set_up(clock: Clock) -> tuple[History, Busy]:
    Installation.objects.update(is_demo=True)  # so that signing in needs no second factor
    lender = Lender.made_live()
    clock.follow(lender)
    history, bank = History(lender), busy(lender)
    leave_nothing_due()
    # The busy lender printed the letter that should wait, and paused everything. Either would hide work.
    waiting = NoticeStatus.objects.filter(application__reference="OLD-PAPER")
    waiting.update(state=State.TO_PRINT, cause="")
    Pause.objects.update(product=Product.objects.create(creditor=lender.creditor, code="rare", name="Rare"))
    return history, bank


def leave_nothing_due() -> None:
    """The busy lender has a study waiting, and a webhook that must never be called."""
    Webhook.objects.update(events=[])
    for model in apps.get_models():
        if issubclass(model, Task):
            model._default_manager.update(due_at=None)


def probes_of(bank: Busy) -> dict[str, Callable[[], object]]:
    letter = IssuedLetter.objects.filter(notice__status__state=State.SENT).earliest("pk")
    return dict([*_pages(bank, letter), *_queries(bank.lender.creditor, letter)])


def measure(site: Site, probes: dict[str, Callable[[], object]]) -> dict[str, float]:
    costs = {}
    for name, probe in probes.items():
        with suppress(NoAnswer):
            costs[name] = _milliseconds(site, probe)
    # By the real clock, which is its default, the busy lender's upload and much else would have expired.
    costs["Worker: a turn with nothing due"] = _milliseconds(site, partial(worker.work_once, timezone.now))
    now = timezone.now()
    with transaction.atomic():
        # A tenth of all applications fall due, and every sent notice waits to be emailed again.
        ApplicationWork.objects.alias(tenth=F("pk") % 100).filter(tenth__gte=90).update(
            due_at=now, priority=1
        )
        NoticeStatus.objects.filter(state=State.SENT).update(state=State.TO_EMAIL, due_at=now)
        for name, claim in {"applications": process.claim, "emails": email_queue.claim}.items():
            costs[f"Worker: claiming {name} from a backlog"] = _milliseconds(site, partial(claim, now=now))
        transaction.set_rollback(True)
    return costs


@transaction.atomic
def measure_after_steps(site: Site, lender: Lender) -> dict[str, float]:
    """The steps are taken at each size and then undone, so that no other probe meets what they stored."""
    with metered(site) as making:
        made = finished_report(lender)
    costs = {MAKING_A_REPORT: making.processor * 1e3}
    user, api = _user_with_every_role(lender.creditor), _api_client(lender.creditor)
    visit = _browser(user)
    for name in ("quarterly_report", "quarterly_report_pdf", "quarterly_report_xlsx"):
        probe = partial(_answered, api.get, reverse(f"api:{name}", args=[made.uuid]))
        costs[f"API: {name.replace('_', ' ')}"] = _milliseconds(site, probe)
    for name, url in later_pages(lender, made, user):
        costs[name] = _milliseconds(site, partial(visit, url))
    transaction.set_rollback(True)
    return costs


def report(small: dict[str, float], large: dict[str, float], size: int) -> None:
    heading("A long history, in processor time", "What", "10,000 decisions, ms", f"{size:,}, ms", "Ratio")
    for name in sorted(small, key=lambda name: small[name] / large[name]):
        # A report reads each decision of its quarter, so it may grow as they do.
        target = size / SMALL if name == MAKING_A_REPORT else 3
        row(name, small[name], large[name], at_most(large[name] / small[name], target))
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        print(f"\nThe database holds {cursor.fetchone()[0] / 1e9:.1f} GB, without PDFs.")


def _milliseconds(site: Site, probe: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        with metered(site) as cost:
            probe()
        times.append(cost.processor * 1e3)
    return min(times)


def _answered(request: Callable[..., Any], *arguments: Any) -> Any:
    response = request(*arguments)
    if response.status_code != 200:
        raise NoAnswer
    response.getvalue()
    return response


def _user_with_every_role(creditor: Creditor) -> User:
    name = f"everyone-{User.objects.count()}"
    user = User.objects.create_user(name, f"{name}@example.com", is_staff=True)
    for role in Role.values:
        roles.grant(user=user, creditor=creditor, role=role, by="command:benchmark", now=timezone.now())
    return user


def _browser(user: User) -> Callable[..., None]:
    client = Client(headers={"Host": "localhost"})

    def visit(url: str, **posted: str) -> None:
        if not client.session.get("_auth_user_id"):  # seeding may outlast a session
            client.force_login(user)
        page = _answered(partial(client.post if posted else client.get, follow=True), url, posted or None)
        if not posted and page.redirect_chain and page.request["PATH_INFO"] != urlsplit(url).path:
            raise NoAnswer  # another page answered

    return visit


def _api_client(creditor: Creditor) -> Client:
    _, secret = create_key(
        creditor=creditor, name="audit", scopes=Scope.values, by="command:benchmark", now=timezone.now()
    )
    return Client(headers={"Host": "localhost", "Authorization": f"Bearer {secret}"})


def _pages(bank: Busy, letter: IssuedLetter) -> Probes:
    """Every registered page, at the address that the tests of rights and queries use."""
    creditor, reference = bank.lender.creditor, letter.application.reference
    visit = _browser(_user_with_every_role(creditor))

    def at(name: str, **query: Any) -> str:
        return reverse(f"admin:{name}", args=[creditor.code], query=query)

    for screen, url in addresses(bank, creditor):
        # An export or a replay takes as long as what it is asked for, so it is asked for one application.
        is_narrowed = screen.name in {*WHOLE_POPULATION, "evidence"}
        yield (
            f"Page: /{screen.path}",
            partial(visit, at(screen.name, reference=reference) if is_narrowed else url),
        )
    filtered: list[tuple[str, dict[str, Any]]] = [
        ("notices", {"state": "sent"}),
        ("notices", {"state": "held"}),
        ("requests", {"show": "answered"}),
        ("timeliness", {"since": creditor.date_at(timezone.now()) - timedelta(days=90), "show": "owed"}),
        ("access_log", {"reference": reference}),
        ("print_runs", {"reference": "OLD-MAILED"}),
    ]
    for name, query in filtered:
        yield f"Page: {name}, {query}", partial(visit, at(name, **query))
    texts = {"a reference": reference, "a person": EMAIL, "a phrase": "amount of"}
    for name, text in texts.items():
        yield f"Search box: {name}", partial(visit, at("find"), text=text)


def _queries(creditor: Creditor, letter: IssuedLetter) -> Probes:
    client = _api_client(creditor)
    today, wording = creditor.date_at(timezone.now()), letter.printed.earliest("rank").wording
    year_ago = today - timedelta(days=365)
    common = {"product": "loan", "state": letter.notice.decision.state, "outcome": "denied"}
    common |= {"reason": wording.phrase.reason.code, "wording": str(wording.pk), "model": "v1"}
    common |= {"decider": "auto", "channel": "email", "notice_state": "held", "late": "true", "mode": "live"}
    # The harder case: few decisions match or none, so the search cannot stop at the first page.
    rare = {"product": "rare", "state": "GU", "outcome": "withdrawn", "reason": "bankruptcy"}
    rare |= {"model": "none", "decider": "none", "channel": "elsewhere", "notice_state": "cancelled"}
    rare |= {"overridden": "true", "mode": "shadow", "reference": letter.application.reference}
    searches: dict[str, dict[str, Any]] = {
        "everything": {},
        "a month": {"criteria": {"since": str(year_ago), "until": str(year_ago + timedelta(days=30))}},
        "a person": {"person": EMAIL},
        **{f"a common {name}": {"criteria": {name: value}} for name, value in common.items()},
        **{f"a rare {name}": {"criteria": {name: value}} for name, value in rare.items()},
    }
    post = partial(client.post, content_type="application/json")
    for name, body in searches.items():
        yield f"Search: {name}", partial(_answered, post, reverse("api:search"), body)
    yield "API: notices", partial(_answered, client.get, reverse("api:notices"))
    yield "API: approvals", partial(_answered, post, reverse("api:approvals"), {})
    yield (
        "API: timeliness of a month",
        partial(_answered, post, reverse("api:timeliness"), searches["a month"]),
    )
