"""SMTP with the patience that RFC 5321 asks for, and what a server's refusals mean."""

import re
import smtplib
from typing import Any

from django.core.mail.backends import smtp
from django.utils.encoding import force_str

# RFC 3463, and RFC 7505 for 5.1.10. The other codes of 5.1 are, or may be, about the sender's address.
BAD_ADDRESS = {"5.1.1", "5.1.2", "5.1.3", "5.1.4", "5.1.6", "5.1.10"}
# Disabled, full and unroutable. After the message, Exchange uses these codes for the sender's own mailbox.
BAD_MAILBOX = {"5.2.1", "5.2.2", "5.4.1", "5.4.4"}
NO_CAUSE = {"", "5.0.0", "5.5.0"}
STATUS_CODE = re.compile(r"(?<![\w.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\w)")
# For servers that give no status code, such as Exim.
NO_SUCH_RECIPIENT = re.compile(
    r"no such (user|mailbox|recipient)|(unknown|invalid) (user|mailbox|recipient)|unrouteable address"
    r"|(user|mailbox|recipient) (is )?(unknown|unavailable|not found|does not exist)",
    re.IGNORECASE,
)


class NotSent(smtplib.SMTPException):
    """The connection was lost before the server had any of the message."""


def status_code(answer: str) -> str:
    found = STATUS_CODE.search(answer)
    return found[0] if found else ""


def in_words(error: Exception) -> str:
    """A server's answer as it wrote it. smtplib's own text for one is a Python tuple or dict of bytes."""
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=refusals):
            answers: list[tuple[int, bytes | str]] = list(refusals.values())
        case smtplib.SMTPResponseException(smtp_code=code, smtp_error=text):
            answers = [(code, text)]
        case _:
            return str(error)
    said = "; ".join(f"{code} {force_str(text, errors='replace')}" for code, text in answers)
    return " ".join(said.split())


def refuses_recipient(error: smtplib.SMTPException) -> bool:
    """Servers also refuse our sender, password and quota at RCPT and DATA, so the stage does not tell."""
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=answers):
            return all(
                _names_recipient(code, force_str(text, errors="replace")) for code, text in answers.values()
            )
        case smtplib.SMTPDataError(smtp_code=code, smtp_error=text):
            return code >= 500 and status_code(force_str(text, errors="replace")) in BAD_ADDRESS
    return False


def bounce_is_the_recipients(report: str) -> bool:
    """A report that calls itself a bounce is believed, unless its status code gives another cause."""
    status = re.sub("^4", "5", status_code(report))  # a temporary fault that never ended
    return status in BAD_ADDRESS | BAD_MAILBOX | NO_CAUSE | {"5.1.0"}


def _names_recipient(code: int, answer: str) -> bool:
    if code < 500 or re.search(r"\bsender (address|verif)", answer, re.IGNORECASE):
        return False
    if (status := status_code(answer)) not in NO_CAUSE:
        return status in BAD_ADDRESS | BAD_MAILBOX
    return bool(NO_SUCH_RECIPIENT.search(answer))


class _Client(smtplib.SMTP):
    answer_timeout: float
    _has_message = False

    def sendmail(self, *args: Any, **options: Any) -> Any:
        self._has_message = False
        try:
            return super().sendmail(*args, **options)
        except smtplib.SMTPServerDisconnected as error:
            if self._has_message:
                raise
            raise NotSent(str(error)) from error

    def data(self, msg: Any) -> tuple[int, bytes]:
        assert self.sock
        self._has_message = True
        self.sock.settimeout(self.answer_timeout)
        try:
            return super().data(msg)
        finally:
            if self.sock:
                self.sock.settimeout(self.timeout)


class _TLSClient(_Client, smtplib.SMTP_SSL):
    pass


class SMTPBackend(smtp.EmailBackend):
    """Django's backend has one time-out, which cannot be both short for connecting and long for an answer."""

    def __init__(self, *, answer_timeout: float = 30, **options: Any) -> None:
        super().__init__(**options)
        self.answer_timeout = answer_timeout

    @property
    def connection_class(self) -> type[_Client]:
        return _TLSClient if self.use_ssl else _Client

    def open(self) -> bool | None:
        is_new = super().open()
        if isinstance(self.connection, _Client):
            self.connection.answer_timeout = self.answer_timeout
        return is_new
