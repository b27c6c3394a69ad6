"""How well the sample's gaze was estimated as its clicks came in: as a table, and as a video."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from ambient_gaze import sample
from ambient_gaze.arrays import Array
from ambient_gaze.drawing import pen
from ambient_gaze.drawing.overlays import annotate
from ambient_gaze.drawing.view import VIEW_SIZE_PX, View, draw_view
from ambient_gaze.errors import InputError
from ambient_gaze.files.pictures import open_video
from ambient_gaze.files.pyav import av
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.screen_file import read_screen
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.gaze.state import GazeState
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.safe_files import replacing

FILES = {"camera_info": str(sample.CAMERA_INFO), "screen": str(sample.SCREEN), "labels": str(sample.LABELS)}
VIDEO_FORMATS = {".mp4": "mp4", ".mkv": "matroska", ".mov": "mov"}
_TITLE = "ambient_gaze demo"
_ROWS = ((0, 1), (1, 5), (5, 10), (10, 20), (20, 40), (40, 62))  # by the number of clicks made so far


class Lesson:
    """The true gaze is known in the frame before each click, so each estimate is scored before it is corrected."""

    def __init__(self) -> None:
        self._screen = read_screen(sample.SCREEN)
        self._truth = np.genfromtxt(sample.TRUTH, delimiter=",", names=True)
        self._click_of_frame = {int(frame): click for click, frame in enumerate(self._truth["frame"])}
        self._rows = deque(_ROWS)
        self.errors_deg: dict[int, float] = {}  # by the number of clicks before

    def score(self, frame: int, point_px: Array) -> None:
        if (click := self._click_of_frame.get(frame)) is not None:
            true = self._truth[click]
            miss_m = np.linalg.norm((point_px - (true["gaze_x"], true["gaze_y"])) * self._screen.pixel_m)
            self.errors_deg[click] = float(np.degrees(np.arctan2(miss_m, true["distance_m"])))

    def finished_rows(self, frame: int) -> Iterator[str]:
        """The table's rows that have become complete by this frame."""
        while self._rows and frame >= self._truth["frame"][self._rows[0][1] - 1]:
            first, end = self._rows.popleft()
            if errors_deg := [error for click, error in self.errors_deg.items() if first <= click < end]:
                clicks, mean_deg = f"{first}-{end - 1}" if first else "0", float(np.mean(errors_deg))
                yield f"{clicks:>13} {mean_deg:5.1f}°  {'#' * min(round(5 * mean_deg), 55)}"

    def pictures(self, results: Mapping[int, tuple[Pose, GazeState]]) -> Iterator[Array]:
        """One for each frame up to the last with a result."""
        clicks_px: deque[Array] = deque(maxlen=12)
        for moment in islice(Recording(sample.VIDEO, SourceSettings.checked(FILES)), max(results) + 1):
            clicks_px.extend(label.point for label in moment.labels)
            if moment.frame and moment.index in results:
                head, state = results[moment.index]
                camera, status = annotate(moment.frame, head, state.gaze), "Blink" * state.blink
                view = View(camera, self._screen, state.gaze, state.labels_learned, state.error_deg, status, clicks_px)
                picture = draw_view(view)
                self._draw_errors(picture, moment.index)
                yield picture

    def _draw_errors(self, picture: Array, frame: int) -> None:
        left, bottom, step, tallest = 616, 500, 7.8, 56
        per_deg = tallest / max(self.errors_deg.values(), default=1.0)
        for click, error_deg in self.errors_deg.items():
            if self._truth["frame"][click] <= frame:
                bar = pen.rectangle((left + click * step, bottom), (step - 3, -error_deg * per_deg))
                pen.fill(picture, bar, pen.GAZE)
        caption = f"Error against the true gaze before each click, 0 to {tallest / per_deg:.1f}°"
        pen.text(picture, caption, (left, bottom + 15), 15, pen.MUTED)


def is_demo_video(path: Path) -> bool:
    try:
        with open_video(path) as container:
            return container.metadata.get("title") == _TITLE
    except InputError:
        return False


def write_video(path: Path, pictures: Iterator[Array]) -> None:
    with replacing(path.resolve()) as file, av.open(file, "w", VIDEO_FORMATS[path.suffix.lower()]) as container:
        container.metadata["title"] = _TITLE
        stream = container.add_stream("libx264", rate=30, options={"preset": "ultrafast", "crf": "24"})
        stream.width, stream.height = VIEW_SIZE_PX
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
