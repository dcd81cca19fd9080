"""Where an envelope's window falls on the first page, in points from the sheet's top left corner.

A folded sheet slides about in its envelope. The address keeps to the part of the sheet that always shows,
and everything else keeps out of the part that ever can.
"""

from dataclasses import dataclass

INCH = 72
MM = INCH / 25.4


@dataclass
class DoesNotFit(Exception):
    """Which of the parts around the window an engine found too long."""

    letterhead: bool
    address: bool


@dataclass(frozen=True)
class Window:
    envelope: str
    address_lines: int
    address_right: float
    address_bottom: float
    letterhead_bottom: float
    clear_right: float
    clear_bottom: float


WINDOWS = {
    # 9.5 by 4.125 in, with a window of 4.5 by 1.125 in, 0.875 in from the left and 0.5 in from the bottom.
    "letter": Window(
        envelope="#10",
        address_lines=6,
        address_right=4.3 * INCH,
        address_bottom=3.1 * INCH,
        letterhead_bottom=1.7 * INCH,  # the window reaches 2.04, but the references start before that
        clear_right=5.375 * INCH,
        clear_bottom=3.625 * INCH,
    ),
    # 220 by 110 mm, with a window of 90 by 45 mm, 20 mm from the left and 15 mm from the bottom.
    "a4": Window(
        envelope="DL",
        address_lines=7,
        address_right=99 * MM,
        address_bottom=82 * MM,
        letterhead_bottom=39 * MM,
        clear_right=110 * MM,
        clear_bottom=95 * MM,
    ),
}
