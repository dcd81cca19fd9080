"""Who may do what at a creditor. `notices.lenders.roles` says which role has which right."""

from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING

from django.contrib.auth import get_backends
from django.core.exceptions import PermissionDenied

if TYPE_CHECKING:
    from django.contrib.auth.models import AnonymousUser

    from notices.core.models import User

# The workers, and "command:NAME" for whoever has a shell on the server and so holds the master key.
SERVER_ACTORS = {"system", "command"}


class Right(StrEnum):
    VIEW = "see this creditor's set-up and wording"
    VIEW_DECISIONS = "see decisions and notices"
    VIEW_UNMASKED = "see personal data without asking first"
    OPERATE = "enter decisions and handle notices"
    REQUEST = "record an applicant's request"
    PROPOSE = "propose changes"
    APPROVE = "approve changes"
    MODELS = "register and map models"
    FAIR_LENDING = "see fair-lending studies and their demographic data"
    EXPORT = "export records"
    ADMINISTER = "manage people and connections"


class Delegate(str):
    """The ledger's name for an actor, such as an API key, with the few rights that it has at one creditor."""

    creditor_id: int
    rights: frozenset[Right]

    def __new__(cls, name: str, creditor_id: int, rights: Iterable[Right]) -> "Delegate":
        delegate = super().__new__(cls, name)
        delegate.creditor_id, delegate.rights = creditor_id, frozenset(rights)
        return delegate


def runs_server(by: "User | AnonymousUser | str") -> bool:
    """A job, a command or a superuser, who may do what concerns the whole installation."""
    if isinstance(by, str):
        return by.partition(":")[0] in SERVER_ACTORS
    return by.is_active and by.is_superuser


def may(by: "User | AnonymousUser | str", right: Right, creditor_id: int) -> bool:
    """A person has the rights of their roles. Any other name has none, unless it is given them here."""
    if isinstance(by, Delegate):
        return by.creditor_id == creditor_id and right in by.rights
    if isinstance(by, str):
        return runs_server(by)
    # Not `by.has_perm`, which says yes to a superuser without asking any backend.
    return any(backend.has_perm(by, right, creditor_id) for backend in get_backends())  # type: ignore[arg-type]


def require(by: "User | AnonymousUser | str", right: Right, creditor_id: int) -> None:
    if not may(by, right, creditor_id):
        raise PermissionDenied(f"Your role does not let you {right}.")
