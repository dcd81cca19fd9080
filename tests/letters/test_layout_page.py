"""The printed page suits its envelope, its printer and its reader."""

import base64
import io
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pikepdf
import pytest
from fontTools.ttLib import TTFont

from notices.core.errors import Hold
from notices.letters.compose import compose
from notices.letters.facts import WordedReason
from notices.letters.layout import address_block, join_for_duplex, page_count, to_html, to_pdf, warm_up
from notices.letters.layout.fonts import BUNDLED
from notices.letters.letter import (
    Fields,
    Labelled,
    Paragraph,
    Section,
)
from tests.helpers.facts import SCORED, facts
from tests.helpers.layout_samples import (
    LEGAL,
    branded,
    drawn,
    left_out,
    logo,
    sample,
    short,
    squeezed,
    text_of,
    without_footers,
)

pytestmark = pytest.mark.usefixtures("each_engine")

INCH, MM = 72, 72 / 25.4

# Each window as left, top, right, bottom on the sheet: where it always is, and wherever it can slide.
# A sheet folded in three has 1 by 0.458 in of play in a #10 envelope, and up to 10 by 11 mm in a DL.
ALWAYS = {
    "letter": [edge * INCH for edge in (0.875, 2.5, 4.375, 11 / 3 - 0.5)],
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


def clearance(characters, left, top, right, bottom):
    """The least distance from any glyph's outline to an edge."""
    font = TTFont(next(file for file in BUNDLED if file.name == "ReasonbookSans-Regular.ttf"))
    gaps = []
    for c in characters:
        glyph, scale = font["glyf"][font.getBestCmap()[ord(c.get_text())]], c.size / font["head"].unitsPerEm
        baseline = c.bottom - (c.matrix[5] - c.y0)
        gaps += [c.x0 + glyph.xMin * scale - left, right - c.x0 - glyph.xMax * scale]
        gaps += [baseline - glyph.yMax * scale - top, bottom - baseline + glyph.yMin * scale]
    return min(gaps)


@pytest.mark.parametrize(
    ("paper", "large_print", "address"),
    [
        ("letter", False, ("1200 Highgrove Parkway", "Apt 4B", "Springfield, IL 62701-1234")),
        ("letter", True, ("Sample Trading Company", "12 Test Street", "Floor 2", "Springfield, IL 62701")),
        ("a4", False, ("Sample Trading", "Flat 2", "12 Test Street", "Aundh", "Pune 411007", "Paraguay")),
        ("a4", True, ("12 Test Street", "Jaipur 302001")),
    ],
)
def test_the_whole_address_keeps_an_eighth_of_an_inch_from_the_windows_edges(paper, large_print, address):
    letter = short(paper=paper, large_print=large_print, recipient=("Blake Sample", *address))
    shown = touching(drawn(to_pdf(letter))[0], *EVER[paper])
    assert text_of(shown).replace(",", "") == squeezed("".join(letter.recipient)).replace(",", "")
    assert round(clearance(shown, *ALWAYS[paper]) / INCH, 3) >= 0.125
    assert round(min(character.size for character in shown), 4) >= 10


def test_six_full_lines_are_still_printed_and_known_not_to_fit_the_window():
    letter = short(recipient=("1234567890" * 4 + "12",) * 6)  # each 240 points wide
    assert text_of(touching(drawn(to_pdf(letter))[0], *EVER["letter"])) == "".join(letter.recipient)
    assert not address_block(letter).fits_window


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
    shown = text_of(touching(pages[0], *EVER[paper]))
    assert shown.replace(",", "") == squeezed("".join(letter.recipient)).replace(
        ",", ""
    )  # lines may be joined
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
    pages = drawn(to_pdf(letter))
    characters = [character for page in pages for character in page]
    assert left_out(letter, without_footers(pages)) == []
    for_the_post = inside(pages[0], *ALWAYS["letter"]) if large_print else []
    to_read = [character for character in characters if round(character.size, 4) >= points]
    assert len(to_read) + len(for_the_post) == len(characters)
    assert squeezed("".join(letter.recipient)) in text_of(to_read)
    assert inside(characters, INCH / 4, INCH / 4, 8.25 * INCH, 10.75 * INCH) == characters


def test_pages_are_numbered_later_ones_say_whose_they_are_and_none_ends_with_a_heading():
    sections = tuple(
        Section(key="law", heading="Heading", blocks=(Paragraph(text=LEGAL * (1 + n % 5)),))
        for n in range(40)
    )
    pages = [text_of(page) for page in drawn(to_pdf(sample(disclosures=sections)))]
    assert len(pages) > 3
    for number, page in enumerate(pages, 1):
        whose = "SamSample·APP-142" if number > 1 else ""
        assert page.endswith(f"thattext.{whose}Page{number}of{len(pages)}")


@pytest.mark.parametrize("large_print", [False, True])
def test_a_long_name_and_reference_keep_to_one_line_of_the_footer(large_print):
    references = (Labelled(label="Date", text="Today"), Labelled(label="Reference", text="W" * 80))
    letter = sample(paper="a4", large_print=large_print, references=references, recipient=("Sam " * 20,))
    page = drawn(to_pdf(letter.model_copy(update={"disclosures": letter.disclosures * 2})))[1]
    footer = [c for c in page if c.y0 < min(c.y0 for c in page) + 6]
    assert re.fullmatch(r"Sam.*·W+…Page2of\d", text_of(footer))
    assert all(left.x1 <= right.x0 + 1 for left, right in pairwise(footer))


def in_full(**changes):
    """Four reasons, each with five lines under it, and a credit score."""
    reasons = tuple(
        WordedReason(
            statement=f"Reason {n}",
            education=LEGAL * 2,
            action=f"Step {n}. {LEGAL}",
            fact="69%",
            fact_source="report",
        )
        for n in range(4)
    )
    return compose(facts(variant="both", reasons=reasons, reports=(SCORED,), **changes))


@pytest.mark.parametrize(("kind", "details_come_first"), [("denial", True), ("counteroffer", False)])
def test_a_full_letter_is_signed_on_its_first_page_and_takes_one_sheet(kind, details_come_first):
    first, second = map(text_of, drawn(to_pdf(in_full(kind=kind))))
    message, signature, rest = first.partition("Sincerely,SamSampleHeadofLending")
    assert signature
    assert all(f"Reason{n}" in message for n in range(4))
    with_details = message if details_come_first else rest + second
    assert all(words in with_details for words in ("Step0", "Step3", "doesnotguarantee"))
    assert ("Moreaboutourdecision" in rest) != details_come_first


def test_a_pdf_holds_no_time_of_drawing():
    with pikepdf.open(io.BytesIO(to_pdf(short()))) as pdf:
        assert not [name for name in (*pdf.docinfo, *pdf.open_metadata()) if "Date" in name]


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
        "details-after-signature": in_full(kind="counteroffer", language="es"),
        "logo": branded(sample(), logo=logo()),
        "india": sample(paper="a4", salutation="Dear श्रीमती अनन्या क्षत्रिय, ₹"),
    }
    files = [tmp_path / f"{name}.pdf" for name in letters]
    for file, letter in zip(files, letters.values(), strict=True):
        file.write_bytes(to_pdf(letter))
        with pikepdf.open(file) as pdf:
            assert (pdf.Root.Lang, pdf.docinfo.Title) == (letter.language, letter.title)
    command = ["verapdf", "--flavour", "ua1", "--format", "text", "--verbose", *files]
    environment = os.environ | {"JAVA_OPTS": "-XX:TieredStopAtLevel=1"}  # too short a run to optimise
    report = subprocess.run(command, env=environment, capture_output=True, text=True, check=False).stdout
    assert re.findall("^(PASS|FAIL) ", report, re.MULTILINE) == ["PASS"] * len(letters), report
