"""Django's email message, without the steps that Python's own email package takes slowly."""

import binascii
from email.message import Message
from email.mime.base import MIMEBase
from email.policy import Compat32
from secrets import token_hex
from typing import Any

from django.core.mail import EmailMultiAlternatives

BASE64_LINE = 76  # RFC 2045, 6.8
HEADER_LINE = 78  # RFC 5322, 2.1.1


class _Policy(Compat32):
    def fold_binary(self, name: str, value: Any) -> bytes:
        """A header that fits its line, or is one word such as a Message-ID, has nothing to fold."""
        line = f"{name}: {value}"
        if line.isascii() and line.isprintable() and (len(line) <= HEADER_LINE or line.count(" ") == 1):
            return (line + self.linesep).encode()
        return super().fold_binary(name, value)


class Email(EmailMultiAlternatives):
    def message(self, **options: Any) -> Any:
        mime = super().message(**options)
        mime.policy = _Policy()
        for part in mime.walk():
            # Left to choose a boundary, Python compiles a pattern for it and searches the whole attachment.
            if part.is_multipart():
                part.set_boundary(f"=_{token_hex(10)}")
            # RFC 6152: a server need not take it, and a relay that converts it breaks the DKIM signature.
            elif part["Content-Transfer-Encoding"] == "8bit":
                _set_text(part, str(self.body))
        return mime

    def _create_mime_attachment(self, content: str | bytes, mimetype: str) -> MIMEBase:
        """Django would encode the HTML a character at a time, and the PDF a line at a time."""
        part = MIMEBase(*mimetype.split("/"))
        if isinstance(content, str):
            part.set_param("charset", "utf-8")
            _set_text(part, content)
        else:
            text = binascii.b2a_base64(content, newline=False).decode()
            part["Content-Transfer-Encoding"] = "base64"
            lines = [text[start : start + BASE64_LINE] for start in range(0, len(text), BASE64_LINE)]
            part.set_payload("\n".join(lines))
        return part


def _set_text(part: Message, text: str) -> None:
    del part["Content-Transfer-Encoding"]
    part["Content-Transfer-Encoding"] = "quoted-printable"
    part.set_payload(binascii.b2a_qp(text.encode()).decode())
