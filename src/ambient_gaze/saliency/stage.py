"""Screen images in, saliency maps out (thesis 4.2.1)."""

from collections import deque

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import SaliencyMap, ScreenImage
from ambient_gaze.saliency.faces import FaceFinder
from ambient_gaze.saliency.gbvs import Gbvs, master_map, shrink
from ambient_gaze.saliency.mixing import Analysis, sharp_map, thesis_map
from ambient_gaze.saliency.placement import NOISE_LEVELS, WHOLE_SCREEN, difference, find_picture, is_plain
from ambient_gaze.saliency.settings import SaliencySettings

_THUMBNAIL_PX = (128, 72)
_TRIFLE_PX = 5  # a blinking caret or a ticking clock leaves a screen static
_CUT_LEVELS, _CUT_SHARE = 24, 0.5  # a cut changes this share of the picture by this much
_SETTLED_NS = 500_000_000  # a picture unchanged for so long has stopped, and loses its flicker and motion
_LONGEST_STEP_NS = 1_500_000_000  # between two pictures whose difference still counts as motion
_BOX_JITTER = 0.03
_MOST_AVERAGED = 256


class SaliencyStage:
    """While the screen does not change, nothing is computed and the maps' values are equal."""

    def __init__(self, settings: SaliencySettings) -> None:
        self._settings = settings
        usual = thesis_map if settings.method == "saliency_gp" else sharp_map
        self._mix = {"auto": usual, "thesis": thesis_map, "sharp": sharp_map}[settings.saliency_model]
        self._finder = FaceFinder(settings) if settings.saliency_faces else None
        self._recent: deque[SaliencyMap] = deque(maxlen=_MOST_AVERAGED)
        self._thumbnail: Array = np.zeros(0)  # of the image that was last analysed
        self._analysed_ns = 0
        self._gbvs: Gbvs | None = None
        self.analysis: Analysis | None = None

    def process(self, shown: ScreenImage) -> SaliencyMap:
        image = shown.image if shown.image.ndim == 3 else cv2.cvtColor(shown.image, cv2.COLOR_GRAY2BGR)
        if self.analysis and (
            image.shape != self.analysis.screen_image.shape or shown.stamp_ns < self._recent[-1].stamp_ns
        ):
            self.analysis = None
            self._recent.clear()
        analysis = self._analyse_if_changed(image, shown.stamp_ns)
        self._recent.append(SaliencyMap(shown.stamp_ns, self._mix(analysis) if analysis else self._recent[-1].values))
        return SaliencyMap(shown.stamp_ns, self._average())

    def _average(self) -> Array:
        """(4.3), over a time instead of a count of frames, so that the frame rate does not matter."""
        latest = self._recent[-1]
        while latest.stamp_ns - self._recent[0].stamp_ns > self._settings.saliency_average_s * 1e9:
            self._recent.popleft()
        if not latest.values.any():  # a blank screen says at once that there is nothing to learn
            self._recent = deque([latest], maxlen=_MOST_AVERAGED)
        if self._recent[0].values is latest.values:
            return latest.values
        return np.mean([saliency.values for saliency in self._recent], axis=0)

    def _analyse_if_changed(self, image: Array, stamp_ns: int) -> Analysis | None:
        # Sampling reads few of a large screen's pixels, and the halving then quiets their noise.
        thumbnail = shrink(cv2.resize(image, (2 * _THUMBNAIL_PX[0], 2 * _THUMBNAIL_PX[1])), *_THUMBNAIL_PX)
        same_shot = False
        if self.analysis:
            change, age_ns = difference(thumbnail, self._thumbnail), stamp_ns - self._analysed_ns
            if np.count_nonzero(change > NOISE_LEVELS) > _TRIFLE_PX:
                share = float(np.mean(self.analysis.box.of(change) > _CUT_LEVELS))
                same_shot = share < _CUT_SHARE and age_ns < _LONGEST_STEP_NS
                if same_shot and age_ns < 0.9e9 / self._settings.saliency_rate_hz and not is_plain(thumbnail):
                    return None
            elif not self.analysis.moving or age_ns < _SETTLED_NS:
                return None
        self._thumbnail, self._analysed_ns = thumbnail, stamp_ns
        self.analysis = self._analyse(image, thumbnail, self.analysis if same_shot else None)
        return self.analysis

    def _analyse(self, image: Array, thumbnail: Array, before: Analysis | None) -> Analysis:
        if is_plain(thumbnail):
            self._gbvs = None
            return Analysis(image, WHOLE_SCREEN, np.zeros((1, 1), np.float32), [], moving=False)
        box, earlier = find_picture(thumbnail), None
        if before and np.abs(np.subtract(box, before.box)).max() < _BOX_JITTER:
            box, earlier = before.box, self._gbvs
        picture = box.of(image)
        self._gbvs = Gbvs(picture)
        channels = self._gbvs.static_channels() | (self._gbvs.dynamic_channels(earlier) if earlier else {})
        faces = self._finder.find(picture, afresh=not earlier) if self._finder else []
        return Analysis(image, box, master_map(channels.values()), faces, moving=earlier is not None)
