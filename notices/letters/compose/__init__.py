"""Turns Facts into a Letter. Every choice about what a notice says is made here, with no query or clock."""

from notices.letters.compose.invitation import compose_invitation
from notices.letters.compose.notice import compose

__all__ = ["compose", "compose_invitation"]
