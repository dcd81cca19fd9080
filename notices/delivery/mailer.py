"""Hands messages to the mail server, and says what became of each."""

import smtplib
from contextlib import suppress
from types import TracebackType
from typing import Self

from anymail.exceptions import AnymailError, AnymailRecipientsRefused
from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend

from notices.core.installation import is_demo
from notices.delivery.models import Result

AUTHENTICATION_REQUIRED = 530


class Outbox(BaseEmailBackend):
    """The demo's stand-in for a mail server. It takes mail for fictional people only."""

    def send_messages(self, email_messages: list[EmailMessage]) -> int:  # type: ignore[override]
        folder = settings.REASONBOOK_HOME / "outbox"
        folder.mkdir(exist_ok=True)
        for message in email_messages:
            if not all(address.endswith(("@example.com", ".example.com")) for address in message.to):
                raise smtplib.SMTPResponseException(450, "The demo has no mail server for real addresses.")
            mime = message.message()
            name = mime["Message-ID"].strip("<>")
            (folder / f"{name}.eml").write_bytes(mime.as_bytes())
        return len(email_messages)


def can_send() -> bool:
    return settings.MAIL_SERVER_SET or is_demo()


class Mailer:
    """One connection for a batch of messages, opened again after any failure."""

    def __init__(self) -> None:
        self._connection = get_connection() if settings.MAIL_SERVER_SET else Outbox()
        self._unreachable = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._close()

    def send(self, message: EmailMessage) -> tuple[Result, str]:
        # One time-out is enough to know that the server is down for the rest of the batch.
        if not self._unreachable:
            try:
                self._connection.open()
            except OSError as error:
                self._close()
                self._unreachable = f"The mail server cannot be reached: {error}"
        if self._unreachable:
            return Result.DEFERRED, self._unreachable
        try:
            self._connection.send_messages([message])
        except (OSError, AnymailError) as error:
            self._close()
            return _result_of(error), str(error)
        # Anymail raises nothing for a provider's answer that it cannot read as either yes or no.
        provider = getattr(message, "anymail_status", None)
        if provider and not (provider.status and provider.status <= {"sent", "queued"}):
            return Result.UNKNOWN, "The provider did not say that it took the message."
        return Result.ACCEPTED, ""

    def _close(self) -> None:
        with suppress(OSError):
            self._connection.close()


def _result_of(error: Exception) -> Result:
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=answers):
            code = min(code for code, _ in answers.values())
        case smtplib.SMTPDataError(smtp_code=code):
            pass
        case AnymailRecipientsRefused():
            return Result.REFUSED
        # A refused sender, password or key is our fault, and says nothing of the address.
        case smtplib.SMTPResponseException():
            return Result.DEFERRED
        case AnymailError(status_code=int(status)) if 400 <= status < 500:
            return Result.DEFERRED
        case _:
            return Result.UNKNOWN
    return Result.REFUSED if code >= 500 and code != AUTHENTICATION_REQUIRED else Result.DEFERRED
