"""Finds the import profile under which a file is read, and proposes new ones."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.utils.text import slugify

from notices.core import approvals, ledger
from notices.core.errors import Refused
from notices.core.models import Proposal, User
from notices.core.rights import Right, require
from notices.decisions.ingest.column_names import EXPECTED
from notices.decisions.ingest.columns import ERRORS_COLUMN, is_ours
from notices.decisions.models import Feed, ImportProfile
from notices.lenders.models import Creditor
from scoring import tables
from scoring.tables.text import Source


def in_use(creditor: Creditor, now: datetime) -> dict[str, ImportProfile]:
    """The profiles under which files can be read, by name."""
    approved = ImportProfile.in_effect(now).filter(feed__creditor=creditor).select_related("feed")
    found = {
        feed.code: ImportProfile.before_approval(feed) for feed in creditor.feeds.all() if feed.carried_over
    }
    found |= {profile.feed.code: profile for profile in approved}
    return {name: profile for name, profile in sorted(found.items()) if not profile.retired}


def named(name: str, creditor: Creditor, now: datetime) -> ImportProfile:
    profiles = in_use(creditor, now)
    if name.casefold() not in profiles:
        known = f"The approved ones are {', '.join(profiles)}." if profiles else "Upload a file to make one."
        raise Refused(f"No approved import profile is named “{name[:50]}”. {known}")
    return profiles[name.casefold()]


def open_table(
    source: Source, name: str, creditor: Creditor, profile: ImportProfile | None, now: datetime
) -> tuple[tables.Table, ImportProfile]:
    """The table, with `profile` or else the one that fits it. Where none applies, the profile is blank."""
    candidates = [profile] if profile else list(in_use(creditor, now).values())
    table = tables.read(source, name=name, expect=[*EXPECTED, *(c for p in candidates for c in p.columns)])
    columns = set(map(tables.key, table.columns))
    if ERRORS_COLUMN in columns:
        return table, ImportProfile()
    return table, profile or _recognised(columns, candidates) or ImportProfile()


def _recognised(columns: set[str], profiles: Collection[ImportProfile]) -> ImportProfile | None:
    """A profile that nearly fits is chosen too, so that a lost column is refused and not overlooked."""
    fits = {}
    for place, profile in enumerate(profiles):
        required = set(profile.required_columns)
        own = {name for name in required if not is_ours(name) and name in profile.columns}
        if required <= columns or len(own & columns) > max(2, len(own) / 2):
            fits[place] = len(required & columns) - len(required - columns)
    best = [
        profile for place, profile in enumerate(profiles) if fits.get(place) == max(fits.values(), default=0)
    ]
    if len(best) > 1:
        names = " and ".join(profile.feed.code for profile in best)
        raise Refused(f"The import profiles {names} fit this file equally. Say which one to use.")
    return best[0] if best else None


def check_columns(profile: ImportProfile, columns: Collection[str]) -> None:
    if missing := [name for name in profile.required_columns if name not in columns]:
        raise Refused(
            f"The file lacks columns that its import profile reads: {', '.join(missing)}. "
            "Export it again, or upload it to change the profile."
        )


@transaction.atomic
def add_profile(*, creditor: Creditor, name: str, draft: ImportProfile, by: User, now: datetime) -> Proposal:
    """Add an import profile, and submit its first version."""
    require(by, Right.PROPOSE, creditor.pk)
    if not (code := slugify(name)[:50]):
        raise Refused("Give the profile a name, such as loan-system.")
    draft.feed, is_new = Feed.objects.get_or_create(creditor=creditor, code=code)
    if is_new:
        ledger.log("feed.added", draft.feed, by=by, now=now, code=code)
    elif (
        draft.feed.carried_over
        or draft.feed.profiles.exists()
        or approvals.open_proposal(ImportProfile, draft.feed)
    ):
        raise Refused(f"Another import profile is named “{code}”.")
    return approvals.propose(draft=draft, by=by, now=now)
