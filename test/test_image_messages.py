"""Every way in which a driver may send a picture."""

import io
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ambient_gaze.errors import InputError
from ambient_gaze.files.images import DamagedImageError, encode_image, image_from_message
from ambient_gaze.limits import LimitError

ROWS, COLUMNS = np.mgrid[:16, :24]
BGR = np.dstack([40 + COLUMNS, 120 + ROWS, 220 - COLUMNS]).astype(np.uint8)
BLUE, GREEN, RED = BGR.transpose(2, 0, 1).astype(float)
ALPHA = np.full((16, 24, 1), 255, np.uint8)


def message(encoding, pixels, padding=0):
    rows = np.pad(np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    fields = {"height": 16, "width": 24, "step": rows.shape[1], "is_bigendian": pixels.dtype.byteorder == ">"}
    return SimpleNamespace(encoding=encoding, data=rows.tobytes(), **fields)


def bayer(pattern):
    planes = {"r": RED, "g": GREEN, "b": BLUE}
    return np.choose(ROWS % 2 * 2 + COLUMNS % 2, [planes[letter] for letter in pattern]).astype(np.uint8)


def yuv(order):
    """BT.601 in the studio range."""
    y = 16 + 0.257 * RED + 0.504 * GREEN + 0.098 * BLUE
    u, v = 128 - 0.148 * RED - 0.291 * GREEN + 0.439 * BLUE, 128 + 0.439 * RED - 0.368 * GREEN - 0.071 * BLUE
    parts = {"y": iter((y[:, ::2], y[:, 1::2])), "u": iter((u[:, ::2],)), "v": iter((v[:, ::2],))}
    return np.dstack([next(parts[letter]) for letter in order]).round().astype(np.uint8)


COLOUR = {
    "bgr8": BGR,
    "8UC3": BGR,
    "rgb8": BGR[..., ::-1],
    "bgra8": np.dstack([BGR, ALPHA]),
    "rgba8": np.dstack([BGR[..., ::-1], ALPHA]),
    "rgb16": BGR[..., ::-1].astype(np.uint16) * 257,
    **{f"bayer_{pattern}8": bayer(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer_grbg16": bayer("grbg").astype(np.uint16) * 257,
    **dict.fromkeys(("yuv422", "uyvy", "UYVY"), yuv("uyvy")),
    **dict.fromkeys(("yuv422_yuy2", "yuyv", "YUY2"), yuv("yuyv")),
}


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", COLOUR)
def test_colour_encodings_give_the_same_picture(encoding, padding):
    image = image_from_message(message(encoding, COLOUR[encoding], padding))
    assert image.dtype == np.uint8
    assert np.abs(image.astype(int) - BGR).max() <= (0 if encoding[:3] in ("bgr", "rgb") else 3)


@pytest.mark.parametrize(("dtype", "factor"), [("u1", 1), ("<u2", 257), (">u2", 256), ("<u2", 16), ("<u2", 4)])
def test_grey_of_any_depth_and_byte_order(dtype, factor):
    sent = message("mono8" if factor == 1 else "mono16", (RED * factor).astype(dtype), padding=3)
    assert np.array_equal(image_from_message(sent), RED)


@pytest.mark.parametrize("image_format", ["png", "jpeg"])
def test_compressed_pictures_are_read_whole_or_not_at_all(image_format):
    large = cv2.resize(BGR, (240, 160))
    content = encode_image(large, image_format).tobytes()
    image = image_from_message(SimpleNamespace(format=image_format, data=content))
    assert np.abs(image.astype(int) - large).max() <= (0 if image_format == "png" else 4)
    for share in (0, 0.01, 0.5, 0.9):
        with pytest.raises(DamagedImageError):
            image_from_message(SimpleNamespace(format=image_format, data=content[: int(share * len(content))]))


def test_compressed_bayer_is_given_its_colours():
    sent = SimpleNamespace(format="bayer_rggb8; png compressed bayer_rggb8", data=encode_image(bayer("rggb"), "png"))
    assert np.abs(image_from_message(sent).astype(int) - BGR).max() <= 3


def test_an_unknown_encoding_and_a_huge_picture_are_refused_by_name():
    with pytest.raises(InputError, match="32FC1"):
        image_from_message(message("32FC1", RED.astype(np.float32)))
    Image.new("1", (9000, 8)).save(file := io.BytesIO(), "png")
    with pytest.raises(LimitError, match="9000x8"):
        image_from_message(SimpleNamespace(format="png", data=file.getvalue()))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from([*COLOUR, "nv12"]), *[st.integers(0, 9)] * 2, st.integers(0, 40), st.binary(max_size=300))
def test_any_sizes_give_a_picture_of_that_size_or_a_damaged_one(encoding, width, height, step, data):
    sent = SimpleNamespace(encoding=encoding, width=width, height=height, step=step, is_bigendian=0, data=data)
    try:
        assert image_from_message(sent).shape == (height, width, 3)
    except DamagedImageError:
        assert len(data) < max(step, 6 * width) * 2 * height or min(width, height) < 3 or width % 2 or height % 2


@pytest.mark.parametrize("bright", ["a hot pixel", "glints", "a lamp"])
@pytest.mark.parametrize("factor", [4, 16])
def test_a_few_bright_pixels_or_a_saturated_lamp_do_not_darken_the_rest(bright, factor):
    rng = np.random.default_rng(0)
    grey = rng.integers(20, 230, (240, 320))
    levels, lit = (grey * factor).astype(np.uint16), np.zeros(grey.shape, bool)
    if bright == "a lamp":
        lit[:80, :80] = True
    else:
        lit.flat[rng.choice(lit.size, 100 if bright == "glints" else 1)] = lit[0, 0] = True
    levels[lit] = rng.integers(30_000, 65_536, lit.sum()) if bright == "glints" else 65_535
    image = image_from_message(SimpleNamespace(format="png", data=encode_image(levels, "png")))
    assert np.array_equal(image, np.where(lit, 255, grey))
