"""The largest inputs that are read. Each is well above real use, and what exceeds it is refused before any work."""

from pathlib import Path

from ambient_gaze.errors import InputError

MAX_IMAGE_SIDE_PX = 8192
MAX_TABLE_BYTES = 64 << 20
MAX_TABLE_ROWS = 1_000_000
MAX_TABLE_LINE_LENGTH = 100_000
MAX_YAML_BYTES = 1 << 20
MAX_YAML_VALUES = 100_000
MAX_YAML_DEPTH = 50


class LimitError(InputError):
    """An input is larger than a stated limit."""


def check_image_size(width_px: int, height_px: int) -> None:
    if max(width_px, height_px) > MAX_IMAGE_SIDE_PX:
        raise LimitError(
            f"an image of {width_px}x{height_px} is over the limit of {MAX_IMAGE_SIDE_PX} pixels a side; scale it down"
        )


def read_text(path: str | Path, limit_bytes: int) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limit_bytes:
        raise LimitError(f"{path} is over the limit of {limit_bytes >> 20} MiB for such a file; is it the right one?")
    if b"\0" in content:
        raise InputError(f"{path} is not UTF-8 text; save it as plain text in UTF-8 (in a spreadsheet: CSV UTF-8)")
    return content.decode("utf-8-sig", errors="replace")
