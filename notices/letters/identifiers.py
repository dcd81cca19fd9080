"""The ids under which notices and letters leave the database.

They are keyed hashes of what they name, so a restored database that makes a notice again gives it the id
that it was sent under, and nobody without the master key can work one out.
"""

from collections.abc import Container
from itertools import count
from uuid import UUID

from notices.core.keys import master_key
from notices.decisions.models import Applicant, Decision
from notices.letters.models.notice import LetterContent, Notice


def notice_uuid(decision: Decision, applicant: Applicant, kind: str, revision: int) -> UUID:
    application = decision.creditor_id, decision.application.reference
    named = master_key().name("notice", *application, decision.label, applicant.party, kind, revision)
    return UUID(bytes=named[:16], version=4)


def letter_number(
    notice: Notice, content: LetterContent, *, email: str, channel: str, used: Container[int | None]
) -> int:
    """The same for the same words to the same address, whatever day the letter is dated.

    `used` are the numbers under which a letter has set out. A mailbox would drop another as a repeat.
    """
    # Without defaults, so that a release which adds a field changes no number.
    facts = content.facts.model_dump_json(exclude={"letter_date"}, exclude_defaults=True)
    names = (
        master_key().name("letter", notice.uuid.hex, facts, *content.letter.texts, email, channel, attempt)
        for attempt in count()
    )
    return next(number for name in names if (number := int.from_bytes(name[:7])) not in used)
