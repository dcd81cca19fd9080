"""Makes the bundled fonts from Noto: `python make.py FOLDER`, where FOLDER holds Debian's fonts-noto-core.

Every character is kept. Hinting and optional features go, which makes each PDF smaller and quicker to
draw. The families are renamed because WeasyPrint tells fonts apart by name alone, and would mix up the
glyphs of these and of another edition of Noto that an operator adds.
"""

import sys
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

FACES = ("Sans-Regular", "Sans-Bold", "Serif-Regular", "SansDevanagari-Regular", "SansDevanagari-Bold")
FAMILY_NAME_IDS = (1, 3, 4, 6)

for face in FACES:
    font = TTFont(Path(sys.argv[1]) / f"Noto{face}.ttf", recalcTimestamp=False)
    options = subset.Options(hinting=False, name_IDs=[0, 1, 2, 3, 4, 5, 6], notdef_outline=True)
    options.layout_features = sorted(set(options.layout_features) - {"liga", "frac", "numr", "dnom"})
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=font.getBestCmap())
    subsetter.subset(font)
    for name in font["name"].names:
        if name.nameID in FAMILY_NAME_IDS:
            name.string = name.toUnicode().replace("Noto", "Reasonbook")
    font.save(Path(__file__).with_name(f"Reasonbook{face}.ttf"))
