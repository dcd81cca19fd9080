"""An uploaded logo becomes a small PNG, or is refused with the cause."""

import base64
import io
import random

import pytest
from PIL import ExifTags, Image

from notices.core.errors import Refused
from notices.letters.layout import clean_logo, warm_up


def upload(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def cleaned(data):
    return Image.open(io.BytesIO(base64.b64decode(clean_logo(data))), formats=["PNG"])


def test_a_logo_is_trimmed_scaled_and_put_on_white():
    image = Image.new("RGBA", (2000, 1000))
    image.paste("navy", (100, 100, 1300, 700))
    image.paste((0, 0, 0, 0), (500, 300, 900, 500))
    logo = cleaned(upload(image)).convert("RGB")
    assert logo.size == (300, 150)
    assert logo.getpixel((10, 10)) == (0, 0, 128)
    assert logo.getpixel((150, 75)) == (255, 255, 255)


def test_a_photograph_is_turned_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Artist] = "Sam Sample"
    logo = cleaned(upload(Image.new("CMYK", (40, 100), (255, 0, 0, 0)), "JPEG", exif=exif))
    assert logo.size == (100, 40)
    assert not logo.getexif()


def test_a_16_bit_logo_keeps_its_greys():
    logo = cleaned(upload(Image.new("I;16", (10, 10), 100 * 257)))
    assert logo.convert("L").getpixel((5, 5)) == 100


def test_even_noise_comes_out_small():
    noise = Image.frombytes("RGB", (600, 150), random.Random(0).randbytes(600 * 150 * 3))
    assert len(base64.b64decode(clean_logo(upload(noise)))) <= 48_000


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_half_a_file_is_refused_even_once_an_engine_is_loaded(format, each_engine):
    warm_up()
    whole = upload(Image.radial_gradient("L"), format)
    with pytest.raises(Refused, match="damaged"):
        clean_logo(whole[: len(whole) // 2])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "not a PNG or JPEG"),
        (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a PNG or JPEG"),
        (lambda: upload(Image.new("RGB", (9, 9)), "GIF"), "not a PNG or JPEG"),
        (lambda: bytes(5_000_001), "5 MB"),
        (lambda: upload(Image.new("1", (4001, 4000))), "16 million pixels"),
        (lambda: upload(Image.new("RGBA", (9, 9), "white")), "invisible"),
    ],
)
def test_an_unusable_logo_is_refused_with_the_cause(make, cause):
    with pytest.raises(Refused, match=cause):
        clean_logo(make())
