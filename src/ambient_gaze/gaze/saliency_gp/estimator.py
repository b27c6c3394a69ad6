"""The `saliency_gp` method: it learns from what the screen shows, and estimates a point on it."""

from collections.abc import Mapping

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.background import Background
from ambient_gaze.datatypes.maps import MAP_SIDE, SaliencyMap, map_shape
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Gaze, gaze_through_point
from ambient_gaze.gaze.saliency_gp.model import SaliencyGpModel
from ambient_gaze.gaze.saliency_gp.samples import SampleStore, eye_vector
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.screen import Screen

FEWEST_SAMPLES = 150  # ten seconds of viewing
REFIT_GROWTH = 0.15  # of the samples: the fits then cost a fixed time for each
STILL_NS = 4_000_000_000  # by then the eyes have left whatever a picture drew them to


class SaliencyGpEstimator(Estimator):
    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool) -> None:
        super().__init__(settings, screen, live)
        self.samples = SampleStore(map_shape((screen.height_px, screen.width_px) if screen else (9, 16), MAP_SIDE))
        self.model: SaliencyGpModel | None = None
        self._pose = self.screen_pose()
        self._fits: Background[SaliencyGpModel] = Background(live)
        self._fitted = 0  # how many samples had been added when the latest fit began
        self._changed: SaliencyMap | None = None  # the first map with the current values

    def estimate(self, reading: Reading) -> Gaze | None:
        self.model = self._fits.collect() or self.model
        if not (self.model and self.screen and self._pose and reading.is_read.all()):  # a sample is both eyes' look
            return None
        (point_px,), (variances_px2,) = self.model.predict(eye_vector(reading.eyes.image)[None], self.screen.size_px)
        return gaze_through_point(reading.eyes, self.screen, self._pose, point_px, np.diag(variances_px2))

    def watch(self, reading: Reading, saliency: SaliencyMap) -> None:
        if not (self._changed and np.array_equal(self._changed.values, saliency.values)):
            self._changed = saliency
        is_fresh = abs(reading.eyes.stamp_ns - self._changed.stamp_ns) < STILL_NS
        if is_fresh and np.ptp(saliency.values) > 0 and reading.is_read.all():
            self.samples.offer(reading.eyes.stamp_ns, eye_vector(reading.eyes.image), saliency.values)
        if self._fits.idle and self.samples.added - self._fitted >= REFIT_GROWTH * len(self.samples):
            self._start_fit()

    def finish(self) -> None:
        self.model = self._fits.collect(wait=True) or self.model
        if self.samples.added > self._fitted:
            self._start_fit()
            self.model = self._fits.collect(wait=True) or self.model

    def state(self) -> dict[str, Array]:
        """The samples, from which the same model follows and learning can go on."""
        return vars(self.samples.copy())

    def restore(self, state: Mapping[str, Array]) -> None:
        self.samples = SampleStore.restored(state)
        self.finish()

    def _start_fit(self) -> None:
        if len(self.samples) >= FEWEST_SAMPLES:
            samples, self._fitted = self.samples.copy(), self.samples.added
            self._fits.start(lambda: SaliencyGpModel.fit(samples, self.settings.feedback_passes))
