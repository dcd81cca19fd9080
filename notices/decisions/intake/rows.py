"""What goes into intake and what comes out of it."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import ValidationError

from notices.core.values import faults
from notices.decisions.models import Decision
from notices.decisions.models.decision import Fault
from notices.decisions.schema import Submission


class RowRefused(Exception):
    def __init__(self, field: str, message: str) -> None:
        self.fault = Fault(field=field, message=message)


@dataclass
class Incoming:
    """A row on its way in: read into a Submission, or else faulty."""

    line: int
    cells: dict[str, Any]  # as the lender wrote them, for whoever mends the row
    submission: Submission | None = None
    faults: list[Fault] = field(default_factory=list)

    @classmethod
    def from_json(cls, line: int, record: Any) -> Self:
        if not isinstance(record, dict):
            return cls(line, {}, faults=[Fault(field="", message="A decision must be a JSON object.")])
        cells = {name: value for name, value in record.items() if name in Submission.model_fields}
        try:
            return cls(line, cells, Submission.model_validate(record))
        except ValidationError as error:
            found = [Fault(field=".".join(map(str, place)), message=text) for place, text in faults(error)]
            return cls(line, cells, faults=found)

    @property
    def reference(self) -> str:
        text = self.submission.reference if self.submission else str(self.cells.get("reference") or "")
        return "".join(filter(str.isprintable, text))[:80].strip()


@dataclass
class Receipt:
    line: int
    reference: str
    # "updated": a repeat of the decision that brought new contact details.
    status: Literal["stored", "repeat", "updated", "refused"]
    decision: Decision | None = None
    faults: list[Fault] = field(default_factory=list)
