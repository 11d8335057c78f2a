import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import ndotl
from ndotl import Texture

HDR = b"#?RADIANCE\n# a comment\nFORMAT=32-bit_rle_rgbe\n\n"
# Eight pixels: a run of red, literal greens, two runs of blue, and the exponent for 2/256.
RLE_ROW = bytes([2, 2, 0, 8, 136, 128, 8, *range(0, 128, 16), 132, 0, 132, 64, 136, 129])


def encode_image(image, image_format, **options):
    image.save(buffer := BytesIO(), image_format, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("mode", "value", "image_format", "rgba"),
    [
        ("1", 1, "PNG", [255, 255, 255, 255]),
        ("L", 70, "PNG", [70, 70, 70, 255]),
        ("LA", (70, 9), "PNG", [70, 70, 70, 9]),
        ("I;16", 30001, "PNG", [30001, 30001, 30001, 65535]),
        ("RGBA", (1, 2, 3, 0), "PNG", [1, 2, 3, 0]),
        ("RGB", (1, 2, 3), "TGA", [1, 2, 3, 255]),
        ("RGB", (1, 2, 3), "BMP", [1, 2, 3, 255]),
        ("CMYK", (0, 255, 255, 0), "JPEG", [255, 0, 0, 255]),
        ("F", 7.5, "TIFF", [7.5, 7.5, 7.5, 1]),
    ],
)
def test_image_formats_and_modes(mode, value, image_format, rgba):
    pixels = Texture.from_bytes(encode_image(Image.new(mode, (3, 2), value), image_format), "image").pixels
    assert_array_equal(pixels, np.tile(rgba, (2, 3, 1)))


def test_palette_transparency_is_preserved():
    image = Image.new("P", (2, 1))
    image.putpalette([10, 20, 30, 40, 50, 60])
    image.putpixel((1, 0), 1)
    pixels = Texture.from_bytes(encode_image(image, "PNG", transparency=1), "image").pixels
    assert_array_equal(pixels, [[[10, 20, 30, 255], [40, 50, 60, 0]]])


def test_the_first_row_of_a_file_is_at_the_top(tmp_path):
    Image.fromarray(np.array([[255, 0], [0, 0]], np.uint8)).save(tmp_path / "corner.png")
    assert Texture.from_file(tmp_path / "corner.png").sample(np.array([[0.25, 0.75]]))[0, 0] == 1


@pytest.mark.parametrize(
    ("pixels", "value"),
    [([[128]], 0.21586), (np.array([[32768]], np.uint16), 0.21405), ([[0.5]], 0.5), ([[40.0]], 40), ([[True]], 1)],
)
def test_integers_are_decoded_and_floats_are_not(pixels, value):
    assert_allclose(Texture.from_pixels(pixels).sample(np.zeros((1, 2))), [[value, value, value, 1]], atol=2e-5)


def test_pixel_array_is_copied():
    pixels = np.ones((2, 2, 4), np.float32)
    texture = Texture.from_pixels(pixels)
    pixels[:] = 0
    assert_array_equal(texture.sample(np.zeros((1, 2))), [[1, 1, 1, 1]])


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (np.zeros((3, 8, 8)), r"shape \(3, 8, 8\)"),
        (np.zeros((0, 4, 3)), "shape"),
        ([[np.nan]], "NaN"),
        ([[300]], "from 0 to 255"),
        ([["red"]], "expected numbers"),
        ([[1], [1, 2]], "differ in length"),
        (np.zeros((1, 16385)), "limit is 16384"),
    ],
)
def test_invalid_arrays_are_rejected(pixels, message):
    with pytest.raises(ndotl.Error, match=message):
        Texture.from_pixels(pixels)


def test_invalid_file_error_names_the_file_in_one_line(tmp_path):
    png = encode_image(Image.effect_noise((64, 64), 50), "PNG")
    for data in b"", b"<html>Not found</html>", png[:20], png[:-500]:
        with pytest.raises(ndotl.Error, match=r"\Awood\.png: .*\Z"):
            Texture.from_bytes(data, "wood.png").to_kernel_input()
    with pytest.raises(ndotl.Error, match=r"missing\.png: cannot read"):
        Texture.from_file(tmp_path / "missing.png")


@pytest.mark.filterwarnings("error")
def test_size_limit_replaces_pillows_and_is_checked_before_decoding():
    def encode_png_with_size(side):
        data = encode_image(Image.new("L", (1, 1)), "PNG")
        header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
        return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]

    Texture.from_bytes(encode_png_with_size(16384), "large.png")
    with pytest.raises(ndotl.Error, match="16385 × 16385, and the limit"):
        Texture.from_bytes(encode_png_with_size(16385), "large.png")


def test_radiance_rle_raw_and_flipped_rows():
    body = RLE_ROW + bytes([128, 64, 32, 131] * 7 + [9, 9, 9, 0])
    expected = [[[1, x / 8, x // 4 / 2] for x in range(8)], [[4, 2, 1]] * 7 + [[0, 0, 0]]]
    assert_array_equal(Texture.from_bytes(HDR + b"-Y 2 +X 8\n" + body, "sky").pixels[..., :3], expected)
    assert_array_equal(Texture.from_bytes(HDR + b"+Y 2 +X 8\n" + body, "sky").pixels[::-1, :, :3], expected)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (HDR, "no size"),
        (HDR + b"-Y 0 +X 8\n", "no size"),
        (HDR + b"-Y 99999 +X 8\n", "limit"),
        (HDR + b"-Y 16384 +X 8\n" + RLE_ROW, "ends before"),
        (HDR + b"-Y 1 +X 8\n" + RLE_ROW * 2, "more rows"),
        (HDR + b"-Y 1 +X 9\n" + RLE_ROW * 3, "not as wide"),
        (HDR + b"-Y 1 +X 8\n" + RLE_ROW[:-2] + bytes([200, 1]), "passes the end"),
        (HDR.replace(b"rgbe", b"xyze") + b"-Y 1 +X 8\n" + RLE_ROW, "FORMAT"),
        *((HDR + b"-Y 1 +X 8\n" + RLE_ROW[:end], "ends before") for end in (0, 4, 5, 10, 20)),
    ],
)
def test_corrupt_radiance_files_are_rejected(data, message):
    with pytest.raises(ndotl.Error, match=f"sky.hdr: .*{message}"):
        Texture.from_bytes(data, "sky.hdr").to_kernel_input()
