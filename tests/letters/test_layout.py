"""What a Letter says reaches the reader whole, in place and as text, in every layout."""

import base64
import io
import re
import shutil
import subprocess
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import pikepdf
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from PIL import Image

from notices.core.errors import Hold
from notices.letters.layout import clean_logo, join_for_duplex, page_count, to_html, to_pdf, to_text, warm_up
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

INCH, MM = 72, 72 / 25.4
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


def pdf_text(letter):
    return re.sub(r"Page\d+of\d+", "", "".join(map(text_of, drawn(to_pdf(letter)))))


class Email(HTMLParser):
    def __init__(self, letter):
        super().__init__()
        self.text, self.tags, self.attributes = "", set(), []
        self.feed(to_html(letter))

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes


LAYOUTS = pytest.mark.parametrize(
    "read",
    [pdf_text, lambda letter: squeezed(Email(letter).text), lambda letter: squeezed(to_text(letter))],
    ids=["pdf", "html", "text"],
)


def left_out(letter, text):
    return [piece for piece in said(letter.model_dump()) if squeezed(piece) not in text]


@LAYOUTS
@pytest.mark.parametrize("large_print", [False, True])
def test_everything_a_letter_says_appears_and_reasons_keep_their_order(read, large_print):
    letter = sample(large_print=large_print)
    text = read(letter)
    assert left_out(letter, text) == []
    assert text.index("Debtishigh") < text.index("Credithistory") < text.index("Sincerely")


@LAYOUTS
@pytest.mark.parametrize(
    "odd", ["<i>&lt;</p><!--", "{{ 7*7 }}{% x %}", "\"';}\\</style>", "a\r\nb\tc\u2028d"]
)
def test_markup_template_syntax_and_line_breaks_stay_text(read, odd):
    letter = sample(lambda text: f"{text} {odd}")
    assert left_out(letter, read(letter)) == []


def test_a_page_label_stays_text_and_may_put_its_numbers_in_any_order():
    [page] = drawn(to_pdf(short(page_label='"}\\<b>\n{pages}/{other}/{page}')))
    assert text_of(page).endswith('"}\\<b>1/{other}/1')


def test_a_line_break_in_a_name_cannot_add_a_line_to_the_plain_text():
    assert "\nDear Sam Date: never\n" in to_text(short(salutation="Dear Sam\nDate: never"))


@LAYOUTS
def test_a_direction_override_in_a_name_does_not_reverse_the_sentence(read):
    assert "DearSam,welcome" in read(short(salutation="Dear \u202eSam, welcome"))


def test_only_web_addresses_become_links():
    links = (Link(text="Web", url="https://example.com/a"), Link(text="Other", url="javascript:void(0)"))
    letter = sample(sections=(Section(key="links", blocks=links),), disclosures=())
    assert [value for name, value in Email(letter).attributes if name == "href"] == ["https://example.com/a"]
    with pikepdf.open(io.BytesIO(to_pdf(letter))) as pdf:
        assert [str(link.A.URI) for link in pdf.pages[0].Annots] == ["https://example.com/a"]


def test_the_email_loads_nothing_and_needs_no_stylesheet():
    letter = branded(sample(lambda text: f'{text}"><img src="logo.png">'), logo=logo())
    assert not Email(letter).tags & {"img", "link", "style", "script"}
    assert re.findall(r"url\((\w+):", to_html(letter)) == ["data"]


def test_an_inbox_preview_shows_the_subject_and_not_the_outcome():
    body = " ".join(filter(None, re.split("[ \n]", Email(sample()).text)))
    assert "decision" not in body[:250]


# Each window as left, top, right, bottom on the sheet: where it always is, and wherever it can slide.
# A sheet folded in three has 1 by 0.458 in of play in a #10 envelope, and up to 10 by 11 mm in a DL.
ALWAYS = {
    "letter": [edge * INCH for edge in (0.875, 2.5, 4.375, 3.167)],
    "a4": [edge * MM for edge in (20, 50, 100, 84)],
}
EVER = {
    "letter": [edge * INCH for edge in (0, 2.042, 5.375, 3.625)],
    "a4": [edge * MM for edge in (10, 39, 110, 95)],
}


def touching(characters, left, top, right, bottom):
    return [c for c in characters if c.x1 > left and c.x0 < right and c.bottom > top and c.top < bottom]


def inside(characters, left, top, right, bottom):
    return [c for c in characters if c.x0 >= left and c.x1 <= right and c.top >= top and c.bottom <= bottom]


@pytest.mark.parametrize("paper", ["letter", "a4"])
def test_the_address_shows_in_the_window_however_the_sheet_slides(paper):
    [page] = drawn(to_pdf(short(paper=paper)))
    assert text_of(inside(page, *ALWAYS[paper])) == "SamSample12TestStreetAustin,TX78701"


@pytest.mark.parametrize("paper", ["letter", "a4"])
@pytest.mark.parametrize("large_print", [False, True])
@pytest.mark.parametrize("crowded", [False, True])
def test_nothing_but_the_address_can_show_in_the_window(paper, large_print, crowded):
    letter = short(paper=paper, large_print=large_print, references=())
    if crowded:
        letter = short(
            paper=paper,
            large_print=large_print,
            recipient=("Sam Sample", "Sample Trading Company", "Floor 2", "12 Test Street", "Austin", "USA"),
            references=(Labelled(label="Reference", text="W" * 90),),
        )
        name = "Juniper Valley and Northern Counties Teachers Federal Credit Union"
        letter = branded(letter, name=name, address=("400 Example Avenue",) * 12, logo=logo(100))
    pages = drawn(to_pdf(letter))
    assert text_of(touching(pages[0], *EVER[paper])) == squeezed("".join(letter.recipient))
    assert left_out(letter, "".join(map(text_of, pages))) == []


@pytest.mark.parametrize("address", [("Line",) * 6, ("Long Road " * 40,), ("Line",) * 200])
def test_an_address_that_cannot_fit_the_window_holds_the_notice(address):
    with pytest.raises(Hold, match="6 lines") as held:
        to_pdf(short(recipient=("Sam Sample", *address)))
    assert held.value.cause == "address_too_long"
    assert "Sam" not in str(held.value)


def test_a_creditors_name_that_would_reach_the_window_holds_the_notice():
    with pytest.raises(Hold) as held:
        to_pdf(branded(short(), name="Juniper Bank " * 30))
    assert held.value.cause == "letterhead_too_long"


@pytest.mark.parametrize(("large_print", "points"), [(False, 10), (True, 18)])
def test_long_words_wrap_and_no_text_is_shrunk_or_cut(large_print, points):
    wordy = sample(lambda text: f"{text[:40]} {'W' * 70}")
    rows = (Labelled(label="Long row", text=LEGAL * 60),)
    tall = Section(key="tall", boxed=True, blocks=(Fields(rows=rows),))
    letter = sample(
        large_print=large_print, sections=wordy.sections, disclosures=(wordy.disclosures[0], tall)
    )
    characters = [character for page in drawn(to_pdf(letter)) for character in page]
    assert left_out(letter, re.sub(r"Page\d+of\d+", "", text_of(characters))) == []
    assert round(min(character.size for character in characters), 4) >= points
    assert inside(characters, INCH / 4, INCH / 4, 8.25 * INCH, 10.75 * INCH) == characters


def test_pages_are_numbered_and_none_ends_with_a_heading():
    sections = tuple(
        Section(key="law", heading="Heading", blocks=(Paragraph(text=LEGAL * (1 + n % 5)),))
        for n in range(40)
    )
    pages = [text_of(page) for page in drawn(to_pdf(sample(disclosures=sections)))]
    assert len(pages) > 3
    for number, page in enumerate(pages, 1):
        assert page.endswith(f"thattext.Page{number}of{len(pages)}")


@pytest.mark.parametrize("colour", ["#ffffff", "#ffd400", "#00ff00", "#8ecae6"])
def test_text_keeps_its_contrast_whatever_the_creditors_colour(colour):
    def luminance(rgb):
        linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in rgb]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    letter = branded(sample(), colour=colour)
    tint = re.search(r"background:#(\w{6});border:1px", to_html(letter))[1]
    inks = {c.graphicstate.ncolor for page in drawn(to_pdf(letter)) for c in page}
    assert (luminance([part / 255 for part in bytes.fromhex(tint)]) + 0.05) / (
        max(map(luminance, inks)) + 0.05
    ) >= 4.5


def test_a_damaged_logo_holds_the_notice():
    with pytest.raises(Hold) as held:
        to_pdf(branded(short(), logo=base64.b64encode(b"<svg/>").decode()))
    assert held.value.cause == "unreadable_logo"


def test_the_bundled_fonts_print_latin_vietnamese_greek_cyrillic_rupees_and_devanagari():
    names = "Peña Nguyễn Ελένη Жанна ₹ कमल"
    [page] = drawn(to_pdf(short(salutation=unicodedata.normalize("NFD", names), title=names)))
    assert text_of(page).count(squeezed(names)) == 2
    assert all("+Reasonbook" in character.fontname for character in page)


@pytest.mark.parametrize(("name", "script"), [("王", "Han"), ("علي", "Arabic"), ("\x00", "control codes")])
def test_a_character_with_no_font_holds_the_notice_and_names_only_its_script(name, script, monkeypatch):
    monkeypatch.delenv("REASONBOOK_FONTS", raising=False)
    with pytest.raises(Hold, match=script) as held:
        to_pdf(short(recipient=(f"Peña Nguyễn {name}",)))
    assert held.value.cause == "missing_glyph"
    assert not {*name, "ñ"} & set(str(held.value))


def save_font_with(character, path):
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    pen.lineTo((500, 700))
    pen.lineTo((900, 0))
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "mark": pen.glyph()}
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(character): "mark"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 100)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Added", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(path)


def test_adding_a_font_releases_the_notice_without_a_restart(tmp_path, monkeypatch):
    monkeypatch.setenv("REASONBOOK_FONTS", str(tmp_path))
    letter = short(salutation="Dear 王,")
    with pytest.raises(Hold):
        to_pdf(letter)
    save_font_with("王", tmp_path / "added.ttf")
    [page] = drawn(to_pdf(letter))
    assert [c.fontname.partition("+")[2] for c in page if c.get_text() == "王"] == ["Added"]


def test_a_damaged_font_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("REASONBOOK_FONTS", str(tmp_path))
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    with pytest.raises(Hold, match=r"broken\.ttf"):
        to_pdf(short())


def test_letters_drawn_from_many_threads_equal_those_drawn_alone():
    warm_up()
    letters = [branded(short(salutation=f"Dear {n},"), logo=logo(100 + n % 2)) for n in range(6)]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(to_pdf, letters)) == [to_pdf(letter) for letter in letters]


def test_each_letter_in_a_print_run_starts_on_a_new_sheet():
    one, two = to_pdf(short()), to_pdf(sample(disclosures=sample().disclosures * 2))
    assert (page_count(one), page_count(two)) == (1, 2)
    run = join_for_duplex(iter([one, two, one]))
    endings = [text_of(page)[-8:] for page in drawn(run)]
    assert endings == ["Page1of1", "", "Page1of2", "Page2of2", "Page1of1", ""]


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not on PATH")
def test_pdfs_conform_to_pdf_ua_1(tmp_path):
    letters = {
        "english": sample(),
        "spanish": sample(lambda text: f"¿{text} ñ?", language="es", page_label="Página {page} de {pages}"),
        "large-print": sample(large_print=True, disclosures=sample().disclosures * 3),
        "logo": branded(sample(), logo=logo()),
        "india": sample(paper="a4", salutation="Dear श्रीमती अनन्या क्षत्रिय, ₹"),
    }
    files = [tmp_path / f"{name}.pdf" for name in letters]
    for file, letter in zip(files, letters.values(), strict=True):
        file.write_bytes(to_pdf(letter))
        with pikepdf.open(file) as pdf:
            assert (pdf.Root.Lang, pdf.docinfo.Title) == (letter.language, letter.title)
    command = ["verapdf", "--flavour", "ua1", "--format", "text", "--verbose", *files]
    report = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert re.findall("^(PASS|FAIL) ", report, re.MULTILINE) == ["PASS"] * len(letters), report
