"""What a person may do at a creditor. `notices.lenders.roles` says which role has which right."""

from enum import StrEnum
from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied

if TYPE_CHECKING:
    from django.contrib.auth.models import AnonymousUser

    from notices.core.models import User


class Right(StrEnum):
    VIEW = "see this creditor's set-up and wording"
    VIEW_DECISIONS = "see decisions and notices"
    OPERATE = "enter decisions and handle notices"
    PROPOSE = "propose changes"
    APPROVE = "approve changes"
    MODELS = "register and map models"
    FAIR_LENDING = "see fair-lending studies and their demographic data"
    EXPORT = "export records"
    ADMINISTER = "manage people and connections"


def may(user: "User | AnonymousUser", right: Right, creditor_id: int) -> bool:
    return user.has_perm(right, creditor_id)  # type: ignore[arg-type]


def require(user: "User | AnonymousUser", right: Right, creditor_id: int) -> None:
    if not may(user, right, creditor_id):
        raise PermissionDenied(f"Your role does not let you {right}.")
