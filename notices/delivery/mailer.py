"""Hands messages to the mail server, and says what became of each."""

import logging
import smtplib
import ssl
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Thread
from types import TracebackType
from typing import Self

import requests
from anymail.backends.base_requests import AnymailRequestsBackend
from anymail.exceptions import AnymailAPIError, AnymailError, AnymailRecipientsRefused
from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend
from django.db import DatabaseError
from urllib3.exceptions import ConnectTimeoutError

from notices.core.installation import is_demo
from notices.delivery.models import Result
from notices.delivery.smtp import NotSent, SMTPBackend, in_words, refuses_recipient

logger = logging.getLogger(__name__)

TIMEOUT = 30  # seconds
# RFC 5321, 4.5.3.2.6: the server may be delivering the message meanwhile, so giving up sooner sends it twice.
ANSWER_TIMEOUT = 600
RENEW_EVERY = 20
# How a server refuses one connection too many: most say 421, Microsoft 365 says 432, and HTTP has 429.
TOO_BUSY = {421, 429, 432}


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
    """One connection for a batch of messages, opened again after any failure.

    A slow answer is awaited in full only for a caller that can keep its work meanwhile, by `renew_lease`.
    """

    def __init__(self, *, renew_lease: Callable[[], object] | None = None) -> None:
        self._connection = _connection(ANSWER_TIMEOUT if renew_lease else TIMEOUT)
        self._renew_lease = renew_lease
        self._unreachable = ""
        self.is_too_busy = False  # by its answer to the last message

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._close()

    def send(self, message: EmailMessage) -> tuple[Result, str]:
        if self._unreachable:
            return Result.DEFERRED, self._unreachable
        outcome: Future[tuple[Result, str]] = Future()

        def send() -> None:
            try:
                outcome.set_result(self._send(message))
            except BaseException as error:
                outcome.set_exception(error)

        # The network goes to another thread, so that this one keeps the database's connection.
        Thread(target=send, daemon=True).start()
        while wait([outcome], timeout=RENEW_EVERY).not_done:
            try:
                if self._renew_lease:
                    self._renew_lease()
            except DatabaseError:
                logger.exception("A lease could not be renewed while the mail server was awaited")
        return outcome.result()

    def _send(self, message: EmailMessage) -> tuple[Result, str]:
        self.is_too_busy = False
        try:
            self._connection.open()
        except OSError as error:
            self._close()
            self.is_too_busy = _says_too_busy(error)
            self._unreachable = f"The mail server cannot be reached: {in_words(error)}"
            return Result.DEFERRED, self._unreachable
        try:
            self._connection.send_messages([message])
        except (OSError, AnymailError) as error:
            self._close()
            self.is_too_busy = _says_too_busy(error)
            # One time-out is enough to know that the server is down for the rest of the batch.
            if comes_from(error, TimeoutError):
                self._unreachable = "The mail server did not answer in time for an earlier email."
            return _result_of(error), in_words(error)
        # Anymail raises nothing for a provider's answer that it cannot read as either yes or no.
        provider = getattr(message, "anymail_status", None)
        if provider and not (provider.status and provider.status <= {"sent", "queued"}):
            is_no = isinstance(provider.esp_response, requests.Response) and not provider.esp_response.ok
            result = Result.DEFERRED if is_no else Result.UNKNOWN
            return result, "The provider did not say that it took the message."
        return Result.ACCEPTED, ""

    def _close(self) -> None:
        with suppress(OSError):
            self._connection.close()


def _connection(answer_timeout: float) -> BaseEmailBackend:
    if not settings.MAIL_SERVER_SET:
        return Outbox()
    if settings.EMAIL_BACKEND.startswith(f"{__package__}."):  # our own backends take both time-outs
        return get_connection(answer_timeout=answer_timeout, timeout=TIMEOUT)
    connection = get_connection()
    if isinstance(connection, smtp.EmailBackend):
        return SMTPBackend(answer_timeout=answer_timeout, timeout=TIMEOUT)
    if isinstance(connection, AnymailRequestsBackend):
        connection.timeout = (TIMEOUT, answer_timeout)
    return connection


def _result_of(error: Exception) -> Result:
    match error:
        case AnymailRecipientsRefused():
            return Result.REFUSED
        case smtplib.SMTPRecipientsRefused() | smtplib.SMTPResponseException() | NotSent():
            return Result.REFUSED if refuses_recipient(error) else Result.DEFERRED
        # A refused sender or key is our fault, and says nothing of the address.
        case AnymailError(status_code=int(status)) if 400 <= status < 500:
            return Result.DEFERRED
        case AnymailError() if not isinstance(error, AnymailAPIError):  # it could not make the request
            return Result.DEFERRED
    # To urllib3, a refused connection and an unknown host are kinds of ConnectTimeoutError.
    never_left = comes_from(error, ConnectTimeoutError, ssl.SSLCertVerificationError)
    return Result.DEFERRED if never_left else Result.UNKNOWN


def _says_too_busy(error: Exception) -> bool:
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=answers):
            return any(code in TOO_BUSY for code, _ in answers.values())
        case smtplib.SMTPResponseException(smtp_code=code) | AnymailError(status_code=int(code)):
            return code in TOO_BUSY
    return False


def comes_from(error: BaseException | None, *kinds: type[BaseException]) -> bool:
    while error and not isinstance(error, kinds):
        error = error.__cause__ or error.__context__
    return error is not None
