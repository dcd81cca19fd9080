from notices.core.models.approval import Comment, Proposal, Version
from notices.core.models.encryption import DataKey, Sealed, SearchHash, Unsealed
from notices.core.models.ledger import Checkpoint, Event
from notices.core.models.record import Record
from notices.core.models.site import CacheEntry, Installation, User
from notices.core.models.work import JobRun, Leased

__all__ = [
    "CacheEntry",
    "Checkpoint",
    "Comment",
    "DataKey",
    "Event",
    "Installation",
    "JobRun",
    "Leased",
    "Proposal",
    "Record",
    "Sealed",
    "SearchHash",
    "Unsealed",
    "User",
    "Version",
]
