"""The personal model: its samples, and the fit that turns them into a posterior."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, Eyes, to_angles
from ambient_gaze.gaze.fused.evidence import belief
from ambient_gaze.gaze.fused.features import Reader, describe
from ambient_gaze.gaze.fused.posterior import AMPLITUDES, Design, Posterior, Prior, targets_m
from ambient_gaze.gaze.fused.table import Table, select, stack
from ambient_gaze.gaze.fused.watching import match_maps
from ambient_gaze.gaze.learner import stored
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen

MOST_SAMPLES, MOST_WATCHED, ALWAYS_KEPT = 320, 256, 32
LEAST_TELLING_SPAN_RAD = np.radians(5.0)  # well above the network's scatter across
# What a profile keeps. Whatever the network says is read again from the crops.
_COLUMNS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(["on_screen", "watched", "weight", "stray_share", "since_rad2"], ()),
    **dict.fromkeys(["label_rad2", "pull_rad"], (2,)),
    **dict.fromkeys(["position_m", "screen_m", "target_m"], (3,)),
    **{"rotation": (3, 3), "image": (EYE_HEIGHT_PX, 2 * EYE_WIDTH_PX)},
}


@dataclass(frozen=True, eq=False)
class Model:
    samples: Table = field(default_factory=dict)  # oldest first
    maps: Array = field(default_factory=lambda: np.zeros((0, 0, 0), np.float16))  # one for each watched sample
    placement: Array = field(default_factory=lambda: np.zeros(6))
    log_variances: Array = field(default_factory=lambda: np.zeros((2, len(AMPLITUDES))))

    def __len__(self) -> int:
        return len(self.samples.get("weight", ()))

    def state(self) -> dict[str, Array]:
        columns = {f"samples/{name}": self.samples[name] for name in _COLUMNS if self.samples}
        return columns | {"maps": self.maps, "placement": self.placement, "log_variances": self.log_variances}

    @classmethod
    def restored(cls, state: Mapping[str, Array], read: Reader) -> "Model":
        count = len(state.get("samples/weight", ()))
        samples = {name: stored(state, f"samples/{name}", count, *shape) for name, shape in _COLUMNS.items() if count}
        if count:
            seen = zip(samples["image"].astype(np.uint8), samples["rotation"], samples["position_m"], strict=True)
            samples |= stack([describe(read(Eyes(0, image, Pose(*pose)))) for image, *pose in seen])
        maps = stored(state, "maps", int(samples["watched"].sum()) if count else 0, None, None)
        return cls(samples, maps, stored(state, "placement", 6), stored(state, "log_variances", 2, len(AMPLITUDES)))

    def solved(self, screen: Screen | None) -> Prior:
        if not self.samples:
            return Prior(screen, self.placement)
        return Posterior(self.samples, Design(self.samples), screen, self.placement, self.log_variances)

    def fitted(self, screen: Screen | None, rounds: int) -> tuple["Model", Prior]:
        """Each round weighs every label against all the others, then adjusts the placement and the amplitudes."""
        samples, design, log_variances = dict(self.samples), Design(self.samples), self.log_variances
        watched = samples["watched"]
        posterior = Posterior(samples, design, screen, self.placement, log_variances)
        for _ in range(rounds):
            weight = np.where(watched, 1.0, belief(samples, posterior.left_out_miss_rad, posterior.left_out_rad2))
            samples["weight"] = np.sqrt(weight * samples["weight"])  # halfway, since all move at once
            if screen and watched.any():
                samples |= match_maps(samples, self.maps, posterior, screen)
            if not watched.all():
                log_variances = posterior.better_log_variances(~watched)
            posterior = Posterior(samples, design, screen, posterior.placement, log_variances)
        samples["target_m"] = targets_m(samples, screen, posterior.placement)
        kept = _worth_keeping(watched, posterior.leverage.sum(0))
        return Model(select(samples, kept), self.maps[kept[watched]], posterior.placement, log_variances), posterior

    def opposes_the_network(self) -> bool:
        """Whether the labels lie further left the further right the network reads the eyes, as in a mirror."""
        if not self.samples:
            return False
        samples = select(self.samples, ~self.samples["watched"])
        offsets_m = samples["target_m"] - samples["position_m"]
        labelled_rad = to_angles((offsets_m[:, None] @ samples["axes"])[:, 0])[:, 0]
        read_rad = samples["angles_rad"][:, 0]
        if len(read_rad) < 3 or min(np.ptp(read_rad), np.ptp(labelled_rad)) < LEAST_TELLING_SPAN_RAD:
            return False
        return bool(np.corrcoef(read_rad, labelled_rad)[0, 1] < 0)

    def in_a_new_setup(self, change_rad2: float) -> "Model":
        """The samples keep the places that they had; the screen's placement is to be found again."""
        if not self.samples:
            return Model()
        unwatched = np.zeros(len(self), bool)
        samples = self.samples | {"on_screen": unwatched, "watched": unwatched}
        samples["since_rad2"] = samples["since_rad2"] + change_rad2
        return Model(samples, log_variances=self.log_variances)


def _worth_keeping(watched: Array, leverage: Array) -> Array:
    """Old watched samples go first. Then the labels that add least: disbelieved, or much like others, or old."""
    labelled = int((~watched).sum())
    room = max(min(MOST_WATCHED, MOST_SAMPLES - labelled), ALWAYS_KEPT)
    kept = ~watched | (np.cumsum(watched[::-1])[::-1] <= room)
    age = np.cumsum(~watched[::-1])[::-1]
    worth = np.where(watched | (age <= ALWAYS_KEPT), np.inf, leverage / (1 + age / MOST_SAMPLES))
    kept[np.argsort(worth)[: max(int(kept.sum()) - MOST_SAMPLES, 0)]] = False
    return kept
