"""Sample letters for the layout tests, and a reader of what a PDF draws and where."""

import io

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from PIL import Image

from notices.letters.layout import clean_logo
from notices.letters.letter import (
    Fields,
    Item,
    Items,
    Labelled,
    Letter,
    Letterhead,
    Link,
    Paragraph,
    Section,
)

LEGAL = "The law asks us to tell you about your rights, and this sentence stands in for that text. "


def sample(say=str, **changes):
    """A two-page letter with every kind of block. `say` rewrites each piece of its text."""

    def row(label, text):
        return Labelled(label=say(label), text=say(text))

    reasons = tuple(
        Item(text=say(reason), details=(row("Why this matters", f"Lenders weigh this: {reason.lower()}."),))
        for reason in ("Debt is high for your income", "Credit history is short")
    )
    score = (
        Fields(rows=(row("Your score", "612"), row("Provided by", "Example Bureau"))),
        Items(items=(Item(text=say("Too many inquiries")),)),
    )
    return Letter(
        language="en",
        letterhead=Letterhead(
            name=say("Juniper Bank"),
            address=(say("400 Example Avenue"),),
            phone=say("800-555-0100"),
            email=say("loans@example.com"),
            website=say("bank.example.com"),
        ),
        recipient=(say("Sam Sample"), "12 Test Street", "Austin, TX 78701"),
        references=(row("Date", "January 2, 2027"), row("Reference", "APP-142")),
        title=say("Our decision"),
        subject=say("A letter for you"),
        salutation=say("Dear Sam,"),
        sections=(
            Section(key="reasons", heading=say("Reasons"), blocks=(Items(items=reasons, numbered=True),)),
            Section(
                key="page", blocks=(Link(text=say("Read it online"), url="https://example.com/n?a=1&b"),)
            ),
        ),
        closing=(say("Sincerely,"), say("Avery Example")),
        disclosures=(
            Section(key="score", heading=say("Credit score"), blocks=score, boxed=True),
            Section(key="law", heading=say("Your rights"), blocks=(Paragraph(text=say(LEGAL * 9)),)),
        ),
        page_label="Page {page} of {pages}",
    ).model_copy(update=changes)


def branded(letter, **changes):
    return letter.model_copy(update={"letterhead": letter.letterhead.model_copy(update=changes)})


def short(**changes):
    return sample(sections=(), disclosures=(), **changes)


def logo(width=300):
    file = io.BytesIO()
    Image.new("RGB", (width, 100), "navy").save(file, "PNG")
    return clean_logo(file.getvalue())


def said(part):
    """Every string that a letter says, found from its data and not from a template."""
    if isinstance(part, dict):
        unsaid = {"type", "key", "language", "paper", "colour", "logo", "subject", "page_label", "texts"}
        return said([value for name, value in part.items() if name not in unsaid])
    if isinstance(part, list | tuple):
        return [text for value in part for text in said(value)]
    return [part] if isinstance(part, str) else []


def squeezed(text):
    return "".join(text.split())


def drawn(pdf):
    """Each page's characters in drawing order, with `top` and `bottom` measured from the top of the sheet."""
    resources = PDFResourceManager()
    device = PDFPageAggregator(resources)
    pages = []
    for page in PDFPage.get_pages(io.BytesIO(pdf)):
        PDFPageInterpreter(resources, device).process_page(page)
        sheet = device.get_result()
        characters = [item for item in sheet if isinstance(item, LTChar) and item.get_text().strip()]
        for character in characters:
            character.top, character.bottom = sheet.height - character.y1, sheet.height - character.y0
        pages.append(characters)
    return pages


def text_of(characters):
    return "".join(character.get_text() for character in characters)


def left_out(letter, text):
    return [piece for piece in said(letter.model_dump()) if squeezed(piece) not in text]


def without_footers(pages):
    """The text of every page but its last line."""
    lowest = [min((c.y0 for c in page), default=0) for page in pages]
    return "".join(text_of(c for c in page if c.y0 > y + 6) for page, y in zip(pages, lowest, strict=True))
