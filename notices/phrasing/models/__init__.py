from notices.phrasing.models.codes import Bureau, BureauTable, KeyFactor, RuleCode, RuleTable
from notices.phrasing.models.release import FieldMapping, Release
from notices.phrasing.models.suggestion import WordingRequest
from notices.phrasing.models.wording import Phrase, Reason, Wording

__all__ = [
    "Bureau",
    "BureauTable",
    "FieldMapping",
    "KeyFactor",
    "Phrase",
    "Reason",
    "Release",
    "RuleCode",
    "RuleTable",
    "Wording",
    "WordingRequest",
]
