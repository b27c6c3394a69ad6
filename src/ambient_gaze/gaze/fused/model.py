"""The personal model: its samples, the rival accounts of them, and the fit to those that the leader believes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.fused.desks import Desk, desks_for
from ambient_gaze.gaze.fused.evidence import MOVE_RAD2, belief
from ambient_gaze.gaze.fused.kernel import AMPLITUDES, Kernel
from ambient_gaze.gaze.fused.one_eye import Reader
from ambient_gaze.gaze.fused.placement import Placement
from ambient_gaze.gaze.fused.posterior import Posterior, Prior, label_points_m
from ambient_gaze.gaze.fused.rivals import Rivals, Verdict
from ambient_gaze.gaze.fused.storage import restored_samples, state_of
from ambient_gaze.gaze.fused.table import Table, join, rows, select
from ambient_gaze.gaze.fused.thinning import worth_keeping
from ambient_gaze.gaze.fused.watching import match_maps
from ambient_gaze.gaze.learner import stored
from ambient_gaze.geometry.screen import Screen

DRIFT_RAD2 = np.radians(0.02) ** 2  # from one label to the next
NEW_SETUP_RAD2 = np.radians(1.0) ** 2
STRAY_WEIGHT, LEAST_BELIEVED_WEIGHT = 0.01, 0.02
_FITTED = ("weight", "move_rad2", "screen_m", "pull_rad", "label_rad2")  # the columns that a fit changes


@dataclass(frozen=True, eq=False)
class Model:
    rivals: Rivals  # has a verdict on each sample that is not a watched one
    samples: Table = field(default_factory=dict)  # oldest first
    maps: Array = field(default_factory=lambda: np.zeros((0, 0, 0), np.float16))  # one for each watched sample
    placement_numbers: Array = field(default_factory=lambda: np.zeros(6))
    log_variances: Array = field(default_factory=lambda: np.zeros((2, len(AMPLITUDES))))
    disbelieved_and_dropped: int = 0  # of this run's labels

    @classmethod
    def untaught(cls, screen: Screen | None) -> "Model":
        return cls(Rivals.before_any_label(desks_for(screen)))

    @classmethod
    def restored(cls, state: Mapping[str, Array], screen: Screen | None, read: Reader) -> "Model":
        """The verdicts are not stored, but reached again."""
        samples = restored_samples(state, read)
        maps = stored(state, "maps", int(samples["watched"].sum()) if samples else 0, None, None)
        fitted = stored(state, "placement", 6), stored(state, "log_variances", 2, len(AMPLITUDES))
        return cls(_judged(Rivals.before_any_label(desks_for(screen)), samples), samples, maps, *fitted)

    def state(self) -> dict[str, Array]:
        fitted = {"placement": self.placement_numbers, "log_variances": self.log_variances}
        return state_of(self.samples) | fitted | {"maps": self.maps}

    def __len__(self) -> int:
        return len(self.samples.get("weight", ()))

    @property
    def desk(self) -> Desk:
        return self.rivals.desks.all[self.rivals.leader["desk"]]

    @property
    def verdicts(self) -> Array:
        """The leader's, on each sample."""
        return self._of_each_sample(self.rivals.leader["verdicts"], Verdict.LOOKED)

    @property
    def is_disbelieved(self) -> Array:
        verdicts = self.verdicts
        return np.where(
            verdicts < Verdict.BLIND, self.samples["weight"] < LEAST_BELIEVED_WEIGHT, verdicts == Verdict.BLIND
        )

    def with_watched(self, samples: Table, maps: Array) -> "Model":
        maps = np.concatenate([self.maps, maps]) if len(self.maps) else maps
        return replace(self, samples=join(self.samples, samples), maps=maps)

    def with_labels(self, labels: Table) -> "Model":
        """A label whose verdict is new starts with that verdict's weight, and so do all that came after it."""
        rivals, samples = _judged(self.rivals, labels), dict(join(self.samples, labels))
        added, before, after = len(labels["weight"]), self.rivals.leader, rivals.leader
        is_changed = (before["verdicts"] != after["verdicts"][:-added]) | (before["desks"] != after["desks"][:-added])
        is_reopened = np.r_[np.cumsum(is_changed) > 0, np.ones(added, bool)]
        weight, move_rad2 = samples["weight"].copy(), samples["move_rad2"].copy()
        reopened = np.flatnonzero(~samples["watched"])[is_reopened]
        weight[reopened] = np.where(after["verdicts"][is_reopened] <= Verdict.MOVED, 1.0, STRAY_WEIGHT)
        move_rad2[reopened] = MOVE_RAD2
        drifts = np.minimum(np.arange(len(weight), 0, -1), added)
        samples |= {"weight": weight, "move_rad2": move_rad2, "since_rad2": samples["since_rad2"] + DRIFT_RAD2 * drifts}
        is_same_furniture = self.desk.furniture == rivals.desks.all[after["desk"]].furniture
        return replace(
            self, rivals=rivals, samples=samples, placement_numbers=self.placement_numbers * is_same_furniture
        )

    def in_a_new_setup(self) -> "Model":
        """The samples keep the places that they had; the screen's placement is to be found again."""
        untaught = Model.untaught(self.rivals.desks.stated)
        if not self.samples:
            return untaught
        never = np.zeros(len(self), bool)
        samples = self.samples | {"on_screen": never, "watched": never}
        samples["since_rad2"] = samples["since_rad2"] + NEW_SETUP_RAD2
        return Model(_judged(untaught.rivals, samples), samples, log_variances=self.log_variances)

    def solved(self) -> Prior:
        if not self._is_used.any():
            return Prior(self._placement())
        samples = select(self._located(), self._is_used)
        return Posterior(samples, Kernel(samples), self._placement(), self.log_variances)

    def fitted(self, rounds: int) -> tuple["Model", Prior]:
        """Each round weighs every label against all the others, then adjusts the placement and the amplitudes."""
        if not self.samples:
            return self, self.solved()
        located, is_used, worth = self._located(), self._is_used, np.zeros(len(self))
        fitted: dict[str, Array] = {name: located[name].copy() for name in ("point_m", *_FITTED)}
        known, log_variances = Prior(self._placement()), np.zeros_like(self.log_variances)
        if is_used.any():
            used, known, log_variances = self._improved(select(located, is_used), rounds)
            worth[is_used] = known.leverage.sum(1)
            for name, column in fitted.items():
                column[is_used] = used[name]
        points_m = label_points_m(located | fitted, known.placement)
        # The targets are where the labels lie in the optical frame, which outlasts a change of screen.
        samples = self.samples | {name: fitted[name] for name in _FITTED} | {"target_m": points_m * located["flip"]}
        model = replace(self, samples=samples, placement_numbers=known.placement.numbers, log_variances=log_variances)
        return model._thinned(worth), known

    def refitted(self, rounds: int) -> "Model":
        """With new amplitudes alone. The labels keep their places, as the screen may be another than theirs."""
        return replace(self, log_variances=self.fitted(rounds)[0].log_variances)

    @property
    def _is_used(self) -> Array:
        return self.verdicts < Verdict.BLIND

    def _placement(self) -> Placement:
        numbers = self.placement_numbers if self._is_used.any() else np.zeros(6)
        return Placement(self.rivals.desks.stated, self.desk, numbers)

    def _of_each_sample(self, of_labels: Array, of_watched: Array | int) -> Array:
        column = np.full(len(self), of_watched)
        if self.samples:
            column[~self.samples["watched"]] = of_labels
        return column

    def _located(self) -> Table:
        """The samples with their points at their own desks. Only those at the present one follow the placement."""
        samples, desks, leader = self.samples, self.rivals.desks, self.rivals.leader
        furniture = desks.furniture[leader["desk"]]
        desk, has_moved = self._of_each_sample(leader["desks"], furniture), self.verdicts == Verdict.MOVED
        points_m, is_placed = samples["target_m"] * desks.flips[desk], np.zeros(len(self), bool)
        if desks.stated:
            points_m = np.where(samples["on_screen"][:, None], desks.points_m(samples["screen_m"], desk), points_m)
            is_placed = samples["on_screen"] & (desks.furniture[desk] == furniture)
        return samples | {
            "point_m": points_m,
            "is_placed": is_placed,
            "flip": desks.flips[desk],
            "has_moved": has_moved,
        }

    def _improved(self, samples: Table, rounds: int) -> tuple[Table, Posterior, Array]:
        kernel, watched, log_variances = Kernel(samples), samples["watched"], self.log_variances
        posterior = Posterior(samples, kernel, self._placement(), log_variances)
        for _ in range(rounds):
            weight = np.where(watched, 1.0, belief(samples, posterior.left_out_miss_rad, posterior.left_out_rad2))
            samples["weight"] = np.sqrt(weight * samples["weight"])  # halfway, since all move at once
            if posterior.placement.stated and watched.any():
                samples |= match_maps(samples, self.maps, posterior)
            if not watched.all():
                log_variances, samples["move_rad2"] = posterior.better_variances(~watched)
            posterior = Posterior(samples, kernel, posterior.placement, log_variances)
        return samples, posterior, log_variances

    def _thinned(self, worth: Array) -> "Model":
        watched, is_disbelieved = self.samples["watched"], self.is_disbelieved
        kept = worth_keeping(watched, is_disbelieved | ~self._is_used, worth + (self.verdicts == Verdict.MOVED))
        if kept.all():
            return self
        dropped = int((is_disbelieved & ~kept & self.samples["is_of_this_run"]).sum())
        return replace(
            self,
            rivals=self.rivals.keeping(kept[~watched]),
            samples=select(self.samples, kept),
            maps=self.maps[kept[watched]],
            disbelieved_and_dropped=self.disbelieved_and_dropped + dropped,
        )


def _judged(rivals: Rivals, samples: Table) -> Rivals:
    for sample in rows(samples):
        if not sample["watched"]:
            rivals = rivals.after(sample)
    return rivals
