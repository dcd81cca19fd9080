from notices.letters.models.notice import Confirmation, IssuedLetter, Kind, Notice, PrintedWording, Remark
from notices.letters.models.status import Brake, NoticeStatus, State

__all__ = [
    "Brake",
    "Confirmation",
    "IssuedLetter",
    "Kind",
    "Notice",
    "NoticeStatus",
    "PrintedWording",
    "Remark",
    "State",
]
