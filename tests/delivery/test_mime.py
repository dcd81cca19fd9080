"""A message comes back whole from Python's own parser."""

import email
import email.policy

from hypothesis import given, settings
from hypothesis import strategies as st

from notices.delivery.mime import Email

LONG_ID = f"<{'a' * 90}@bank.example.com>"
words = st.lists(st.text("abcñé李=.", min_size=1, max_size=12), min_size=1, max_size=30).map(" ".join)
lines = st.lists(st.sampled_from([".", "From me ", "=41", "x" * 1200, "é" * 90 + "\t", ""]) | words)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(subject=words, html=lines, pdf=st.binary(min_size=1, max_size=400))
def test_every_part_reads_as_it_was_written_and_no_line_is_too_long(subject, html, pdf):
    message = Email(subject, subject, "a@example.com", ["b@example.com"], headers={"Message-ID": LONG_ID})
    message.attach_alternative("\n".join(html) + "</html>", "text/html")
    message.attach("notice.pdf", pdf, "application/pdf")
    sent = message.message().as_bytes(linesep="\r\n")

    read = email.message_from_bytes(sent, policy=email.policy.default)
    assert read["Subject"].strip() == subject
    assert read.get_body(["plain"]).get_content() == subject
    assert read.get_body(["html"]).get_content() == "\r\n".join(html) + "</html>"
    assert [(part.get_filename(), part.get_content()) for part in read.iter_attachments()] == [
        ("notice.pdf", pdf)
    ]
    assert sent.isascii()
    assert max(map(len, sent.split(b"\r\n"))) <= 998  # RFC 5322, 2.1.1
    assert f"\r\nMessage-ID: {LONG_ID}\r\n".encode() in sent
