"""An email in 7-bit MIME, without the steps that Python takes a character or a line at a time."""

import binascii
from email.generator import BytesGenerator
from email.message import Message
from email.policy import Compat32
from io import BytesIO
from secrets import token_hex
from typing import Any

from django.core.mail import EmailMultiAlternatives
from django.core.mail.message import SafeMIMEMultipart

BASE64_LINE = 76  # RFC 2045, 6.8
HEADER_LINE = 78  # RFC 5322, 2.1.1


class Email(EmailMultiAlternatives):
    """Text, its alternatives and binary attachments, to one recipient."""

    def message(self, **options: Any) -> Any:
        texts = [(self.body, "text/plain"), *self.alternatives]
        mime = _Multipart("alternative", [_text(str(text), kind) for text, kind in texts])
        if self.attachments:
            mime = _Multipart("mixed", [mime, *(_attachment(*each) for each in self.attachments)])
        [recipient] = self.recipients()
        headers = {"Subject": self.subject, "From": self.from_email, "To": recipient, **self.extra_headers}
        for name, value in headers.items():
            mime[name] = value  # Django encodes it, and refuses a line break
        return mime


def _text(text: str, kind: str) -> Message:
    """Never 8-bit: a server need not take that, and a relay that converts it breaks the DKIM signature."""
    return _part(f'{kind}; charset="utf-8"', "quoted-printable", binascii.b2a_qp(text.encode()).decode())


def _attachment(name: str, content: bytes, kind: str) -> Message:
    text = binascii.b2a_base64(content, newline=False).decode()
    lines = [text[start : start + BASE64_LINE] for start in range(0, len(text), BASE64_LINE)]
    part = _part(kind, "base64", "\n".join(lines))
    part.add_header("Content-Disposition", "attachment", filename=name)
    return part


def _part(kind: str, encoding: str, payload: str) -> Message:
    part = Message()
    part["Content-Type"], part["Content-Transfer-Encoding"] = kind, encoding
    part.set_payload(payload)
    return part


class _Multipart(SafeMIMEMultipart):
    def __init__(self, subtype: str, parts: list[Message]) -> None:
        # Left to choose a boundary, Python compiles a pattern for it and searches the whole attachment.
        super().__init__(subtype, None, parts)
        self.replace_header("Content-Type", f'multipart/{subtype}; boundary="=_{token_hex(10)}"')

    def as_bytes(self, unixfrom: bool = False, linesep: str = "\n") -> bytes:  # type: ignore[override]
        file = BytesIO()
        _Generator(file, mangle_from_=False, policy=_Policy(linesep=linesep)).flatten(self, unixfrom)
        return file.getvalue()


class _Generator(BytesGenerator):
    def _write_lines(self, lines: str) -> None:
        assert self.policy
        self.write(lines.replace("\r\n", "\n").replace("\r", "\n").replace("\n", self.policy.linesep))


class _Policy(Compat32):
    def fold_binary(self, name: str, value: Any) -> bytes:
        """A header that fits its line, or is one word such as a Message-ID, has nothing to fold."""
        line = f"{name}: {value}"
        if line.isascii() and line.isprintable() and (len(line) <= HEADER_LINE or line.count(" ") == 1):
            return (line + self.linesep).encode()
        return super().fold_binary(name, value)
