"""Brings each changed application's notices up to date.

Rendering happens between two short transactions. If anything changes meanwhile the lease is gone, the
second transaction does nothing, and the application is simply due again.
"""

import logging
from datetime import date, datetime, timedelta
from uuid import UUID

from django.db import DatabaseError, transaction

from notices.core.background import Clock
from notices.core.errors import Hold
from notices.decisions import clocks
from notices.decisions.dossier import Dossier
from notices.decisions.models import Application, Docket
from notices.letters import layout, owed
from notices.letters.issuing import issue
from notices.letters.models import Kind, Notice, State
from notices.letters.models.status import IN_HAND, OUTDATED, UNDER_WAY
from notices.letters.preparing import Prepared, prepare, still_stands
from notices.letters.states import mark_outdated, move
from notices.phrasing.rulebook import Rulebook

logger = logging.getLogger(__name__)

DOCKETS_PER_BATCH = 20
MOST_TRIES = 5
USUAL_OFFER = timedelta(days=30)
MARGIN_AFTER_OFFER = timedelta(days=5)


def settle_due(clock: Clock) -> int:
    now = clock()
    lease, keys = Docket.claim(
        Docket.objects.order_by("priority", "due_at"), now=now, limit=DOCKETS_PER_BATCH
    )
    if keys:
        layout.engine()  # a missing library is the operator's to hear of, and no cause to hold a notice
    dossiers = {d.application.pk: d for d in Dossier.read(Application.objects.filter(pk__in=keys))}
    rulebooks: dict[int, Rulebook] = {}
    now = clock()  # after the claim, so that whatever was approved before it is in effect
    for key in keys:
        creditor = dossiers[key].application.creditor
        rulebook = rulebooks.setdefault(creditor.pk, Rulebook(creditor, now))
        try:
            _settle(dossiers[key], lease, rulebook, clock)
        except DatabaseError:
            raise
        except Exception:
            logger.exception("Application %s could not be settled, and will be tried again", key)
    return len(keys)


def _settle(dossier: Dossier, lease: UUID, rulebook: Rulebook, clock: Clock) -> None:
    key = dossier.application.pk
    if dossier.application.key.wrapped is None:  # purged, so it owes nothing
        Docket.objects.filter(pk=key, lease=lease).update(due_at=None, lease=None)
        return
    with transaction.atomic():
        if not Docket.begin(key, lease=lease, now=clock()):
            return
        tries = Docket.objects.values_list("tries", flat=True).get(pk=key)
        notices = owed.reconcile(dossier=dossier, rulebook=rulebook, now=clock())

    today = rulebook.creditor.date_at(rulebook.now)
    prepared: dict[int, Prepared | None] = {}
    for notice in notices:
        if notice.status.state not in IN_HAND:
            continue
        if _offer_is_open(notice, notices, today):
            prepared[notice.pk] = None
        elif tries > MOST_TRIES:
            prepared[notice.pk] = Prepared(
                hold=Hold("crash", "Workers stopped each time they prepared this.")
            )
        else:
            prepared[notice.pk] = prepare(notice=notice, dossier=dossier, rulebook=rulebook)
    changed = {
        notice.pk
        for notice in notices
        if notice.status.state in UNDER_WAY
        and notice.status.cause != OUTDATED
        and (tries > MOST_TRIES or not still_stands(notice=notice, dossier=dossier, rulebook=rulebook))
    }
    _store(dossier, lease, prepared, changed, rulebook, clock())


@transaction.atomic
def _store(
    dossier: Dossier,
    lease: UUID,
    prepared: dict[int, Prepared | None],
    changed: set[int],
    rulebook: Rulebook,
    now: datetime,
) -> None:
    mine = Docket.objects.filter(pk=dossier.application.pk, lease=lease)
    if not mine.update(due_at=None, lease=None, tries=0, decide_by=clocks.decision_deadline(dossier)):
        return
    for notice in owed.notices_of(dossier):  # read again, because an email may have gone meanwhile
        if notice.status.state in UNDER_WAY:
            _recall_if_changed(
                notice, is_changed=notice.pk in changed, left_meanwhile=notice.pk in prepared, now=now
            )
        if notice.pk not in prepared or notice.status.state not in IN_HAND:
            continue
        if result := prepared[notice.pk]:
            issue(notice=notice, prepared=result, dossier=dossier, rulebook=rulebook, now=now)
        else:
            move(notice.status, State.SCHEDULED, now=now)


def _recall_if_changed(notice: Notice, *, is_changed: bool, left_meanwhile: bool, now: datetime) -> None:
    if is_changed and not notice.status.can_be_recalled:
        mark_outdated(notice.status, now=now)
    elif is_changed or left_meanwhile:
        if is_changed:
            move(notice.status, State.WAITING, now=now)
        Docket.reopen([notice.application_id], now=now)


def _offer_is_open(notice: Notice, notices: list[Notice], today: date) -> bool:
    """A lapsed counteroffer's notice waits for the offer to end, but never so long that it would be late."""
    if notice.kind != Kind.COUNTEROFFER_LAPSED:
        return False
    if notice.status.mail_by and today >= notice.status.mail_by - MARGIN_AFTER_OFFER:
        return False
    sent = owed.offer_sent_date(notice.decision, notices)
    return sent is None or today <= (notice.decision.details.respond_by_date or sent + USUAL_OFFER)
