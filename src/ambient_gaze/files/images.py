"""Image messages and image files as 8-bit BGR or grey arrays."""

import io
from typing import Any

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.limits import MAX_IMAGE_SIDE_PX, LimitError, check_image_size


class DamagedImageError(InputError):
    """One frame is cut short or corrupt: drop it, count it and go on."""


_SAMPLING_STEP = 5  # odd, so that it meets every colour of a Bayer pattern
_BRIGHT_PERCENTILE = 99.5
_UYVY, _YUYV = cv2.COLOR_YUV2BGR_UYVY, cv2.COLOR_YUV2BGR_YUY2
# ROS names a Bayer pattern by its first row and OpenCV by its second.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_LAYOUTS: dict[str, tuple[int, int | None]] = {  # channels, and the conversion to BGR or grey
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{pattern}": (1, conversion) for pattern, conversion in _BAYER.items()},
}
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {  # bytes a channel, then the layout
    **{f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)},
    **{
        f"{8 * size}uc{_LAYOUTS[name][0]}": (size, *_LAYOUTS[name])
        for name in ("mono", "bgr", "bgra")
        for size in (1, 2)
    },
    **dict.fromkeys(("yuv422", "uyvy", "yuv422_uyvy", "uyvy422"), (1, 2, _UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv", "yuy2", "yuv422_yuyv", "yuyv422"), (1, 2, _YUYV)),
    **dict.fromkeys(("yvyu", "yuv422_yvyu"), (1, 2, cv2.COLOR_YUV2BGR_YVYU)),
    "nv12": (1, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2BGR_NV21),
}


def image_from_message(message: Any) -> Array:
    """From rclpy's or rosbags' Image or CompressedImage. BGR and grey ones are not copied, so do not draw on them."""
    if hasattr(message, "format"):
        return _from_compressed(message)
    encoding, width, height = message.encoding.lower(), message.width, message.height
    if encoding not in _ENCODINGS:
        raise InputError(f"image encoding {message.encoding!r} cannot be read; use RGB, BGR, mono, Bayer or YUV 4:2:2")
    check_image_size(width, height)
    size, channels, conversion = _ENCODINGS[encoding]
    rows, row_bytes = height * 3 // 2 if encoding.startswith("nv") else height, width * channels * size
    content, step = np.frombuffer(message.data, np.uint8), max(message.step, row_bytes)
    if not (width and height) or content.size < step * (rows - 1) + row_bytes:
        raise DamagedImageError(f"a {width}x{height} {encoding} image is cut short at {content.size} bytes")
    dtype = np.dtype(f"{'>' if message.is_bigendian else '<'}u{size}")
    image: Array = np.ndarray((rows, width, channels), dtype, content, strides=(step, channels * size, size))
    image = _to_8_bits(image[..., 0] if channels == 1 else image)
    try:
        return np.ascontiguousarray(image) if conversion is None else cv2.cvtColor(image, conversion)
    except cv2.error:
        raise DamagedImageError(f"{width}x{height} is not a size that a {encoding} image can have") from None


def holds_distances(message: Any) -> bool:
    """Whether an image message is encoded as depth images are. Some infrared cameras use the same encodings."""
    described = (message.format if hasattr(message, "format") else message.encoding).lower()
    return described.startswith(("16uc1", "mono16", "32fc1", "64fc1")) or "compresseddepth" in described


def decode_image(content: Any) -> Array:
    """From the bytes of a JPEG, PNG or other image file."""
    from PIL import Image  # reads the size from the header, before any memory is spent on the pixels

    try:
        with Image.open(io.BytesIO(content)) as header:
            check_image_size(*header.size)
    except Image.DecompressionBombError:
        raise LimitError(f"an image is over the limit of {MAX_IMAGE_SIDE_PX} pixels a side; scale it down") from None
    except (OSError, ValueError):
        raise DamagedImageError("an image is damaged, or is neither JPEG nor PNG") from None
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if image is None or image.dtype.kind != "u":
        raise DamagedImageError("an image is cut short or damaged")
    return _to_8_bits(image)


def encode_image(image: Array, image_format: str, jpeg_quality: int = 95) -> Array:
    """The bytes of a `jpeg` or `png` file."""
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if image_format == "jpeg" else []
    return cv2.imencode(f".{image_format}", image, options)[1]


def _from_compressed(message: Any) -> Array:
    described = message.format.lower()  # image_transport writes "<original encoding>; jpeg compressed <stored one>"
    if any(codec in described for codec in ("h264", "h265", "hevc", "av1", "vp9", "compresseddepth")):
        raise InputError(f"compressed images of format {message.format!r} cannot be read; use JPEG or PNG")
    image = decode_image(message.data)
    if image.ndim == 2 and described.startswith("bayer_") and described[6:10] in _BAYER:
        return cv2.cvtColor(image, _BAYER[described[6:10]])
    if image.ndim == 3 and described.endswith(("compressed rgb8", "compressed rgb16")):
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return image


def _to_8_bits(image: Array) -> Array:
    """Cameras put 10, 12 or 14 bits into 16, so the bright pixels tell which bits count.

    Hot pixels and glints are too few to count, and what is saturated, such as a lamp, says nothing of the rest.
    """
    if image.itemsize == 1:
        return image
    levels = image[::_SAMPLING_STEP, ::_SAMPLING_STEP].ravel()
    unsaturated = levels[levels < levels.max()]
    bright = np.percentile(unsaturated, _BRIGHT_PERCENTILE) if unsaturated.any() else levels.max()
    used_bits = int(bright).bit_length()
    return np.minimum(image >> max(0, used_bits + used_bits % 2 - 8), 255).astype(np.uint8)
