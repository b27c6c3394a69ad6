"""Rival accounts of the labels so far, kept alive until the evidence settles them.

An account gives each label a desk and a verdict. It has a small Kalman filter of how the network misreads this person,
and is scored by how much better than chance that filter predicted each label before it saw it. This is multiple
hypothesis tracking (Reid 1979).
"""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import to_angles
from ambient_gaze.gaze.fused.desks import Desks, Extent
from ambient_gaze.gaze.fused.features import GROUPS
from ambient_gaze.gaze.fused.table import Row, Table, join, select
from ambient_gaze.geometry.pose import unit


class Verdict(IntEnum):
    LOOKED = 0
    MOVED = 1  # looked at, and the first label since the chair, the light or the camera moved
    STRAY = 2  # one label made while looking elsewhere
    BLIND = 3  # one of a stretch of labels that have nothing to do with the eyes
    IDLE = 4  # in such a stretch, but only because it repeats a place: it does fit the eyes


# The chances, from one label to the next.
MOVE, OTHER_DESK, GOING_BLIND, LOOKING_AGAIN, BLIND_AT_FIRST = 0.01, 0.001, 0.003, 0.005, 0.02
STRAY = 0.1  # for any kind of label, since a frame that the network misreads altogether looks the same
LIDS_MISLEAD = 0.15  # the share of labels for which the vertical reading says nothing
# An account cannot lead until it has predicted labels at this many new places.
PLACES_FOR_A_MOVE, PLACES_FOR_A_DESK = 2, 3
# Good labels that are thrown away cost more than bad ones that are kept, so each new place counts against blindness.
BENEFIT_OF_THE_DOUBT = 0.65
SAME_PLACE_RAD, PLACES_REMEMBERED = np.radians(3.0), 3
ORDINARY_SURPRISE = 4.6  # chi-squared, exceeded by one honest label in ten
TARGETS_SOLID_ANGLE = 0.6  # over which 3D targets lie
DEGREES_OF_FREEDOM, _STUDENT_PEAK = 4, 0.375
MOST_VARIANTS, HOPELESS_LOG_ODDS, TELLING_VERDICTS = 32, 17.0, 3

# The filter's weights are those of the terms before the network's basis, with these deviations across and down.
_TERMS = GROUPS["basis"].start
_DEVIATIONS, _MOVE_DEVIATIONS = np.ones((2, _TERMS)), np.full((2, _TERMS), 0.5)
_DEVIATIONS[:, GROUPS["offset"]], _DEVIATIONS[:, GROUPS["gain"]] = [[1.0], [2.5]], [[1.2], [2.5]]
_MOVE_DEVIATIONS[:, GROUPS["offset"]], _MOVE_DEVIATIONS[:, GROUPS["gain"]] = 2.0, [[0.5], [1.5]]
_DRIFT_DEVIATION = 0.05
NOISE_SHARE, LEAST_NOISE_SHARE, MOST_NOISE_SHARE = 0.5, 0.01, 6.0  # of the network's variance
FEWEST_COUNTED, MOST_COUNTED = 3, 16  # labels over which that share is averaged


@dataclass(frozen=True, eq=False)
class Rivals:
    desks: Desks
    accounts: Table  # a row for each, the leader first
    places: Array  # (k, 3): the directions to the latest labels that were not repeats
    extent: Extent

    @classmethod
    def before_any_label(cls, desks: Desks) -> "Rivals":
        count = len(desks.all)
        accounts = {
            "log_chance": desks.log_chances,
            "desk": np.arange(count),
            "places_owed": np.where(np.arange(count) == 0, 0, PLACES_FOR_A_DESK),
            "going_blind": np.full(count, BLIND_AT_FIRST),  # the chance of it, at the next label
            "weights": np.zeros((count, 2, _TERMS)),
            "covariance": np.broadcast_to(_diagonal(_DEVIATIONS**2), (count, 2, _TERMS, _TERMS)),
            "noise_share": np.full((count, 2), NOISE_SHARE),
            "counted": np.full(count, FEWEST_COUNTED),
            "verdicts": np.zeros((count, 0), np.int8),
            "desks": np.zeros((count, 0), np.int16),
        }
        return cls(desks, accounts, np.zeros((0, 3)), Extent())

    @property
    def leader(self) -> Row:
        return {name: column[0] for name, column in self.accounts.items()}

    def chance_of(self, is_meant: Array) -> float:
        """The chance that the present desk is one of those marked."""
        best = np.full(len(is_meant), -np.inf)
        np.maximum.at(best, self.accounts["desk"], self.accounts["log_chance"])
        chances = np.exp(best - best.max())
        return float(chances[is_meant].sum() / chances.sum())

    def keeping(self, kept: Array) -> "Rivals":
        """Without the verdicts on labels that the model has dropped. What was learned from them stays."""
        history = {name: self.accounts[name][:, kept] for name in ("verdicts", "desks")}
        return replace(self, accounts=self.accounts | history)

    def after(self, sample: Row) -> "Rivals":
        """Every account goes on in each way that it can, and the likeliest are kept."""
        offsets_m, solid_angles = self._label_at_each_desk(sample)
        misses_rad = to_angles(offsets_m @ sample["axes"]) + sample["pull_rad"] - sample["angles_rad"]
        place = unit(offsets_m[0])
        is_repeat = bool((self.places @ place > np.cos(SAME_PLACE_RAD)).any())

        parents, ways = self._ways_to_go_on(is_repeat)
        forecast = self._forecast(parents, ways["is_move"], sample, misses_rad[ways["desk"]])
        has_looked = ways["verdict"] <= Verdict.MOVED
        log_odds = _log_odds(forecast, solid_angles[ways["desk"]], is_repeat)
        ways["log_chance"] += np.where(has_looked, log_odds, 0)
        ways["log_chance"][ways["verdict"] == Verdict.STRAY] += np.log(STRAY)
        if is_repeat:
            ways["verdict"][(ways["verdict"] == Verdict.BLIND) & (log_odds > -1)] = Verdict.IDLE
        else:
            ways["log_chance"][has_looked] += np.log1p(-STRAY)
            ways["log_chance"][ways["verdict"] == Verdict.BLIND] += np.log(BENEFIT_OF_THE_DOUBT)
            ways["places_owed"] = np.maximum(ways["places_owed"] - has_looked, 0)
        extent = self.extent
        if sample["on_screen"] and self.desks.stated:
            extent = extent.including(sample["screen_m"][:2], float(sample["label_reach"]))
            news = self.desks.log_odds_of_extent(extent) - self.desks.log_odds_of_extent(self.extent)
            ways["log_chance"] += news[ways["desk"]]

        kept = _likeliest(ways, self.accounts["verdicts"][parents, -TELLING_VERDICTS:])
        accounts = _gone_on(select(self.accounts, parents[kept]), select(ways, kept))
        if is_repeat:
            return Rivals(self.desks, accounts, self.places, extent)
        accounts |= _taught(accounts, select(forecast, kept), has_looked[kept])
        return Rivals(self.desks, accounts, np.r_[self.places, [place]][-PLACES_REMEMBERED:], extent)

    def _label_at_each_desk(self, sample: Row) -> tuple[Array, Array]:
        if not sample["on_screen"] or self.desks.stated is None:
            offsets_m = sample["target_m"] * self.desks.flips - sample["position_m"]
            return offsets_m, np.full(len(offsets_m), TARGETS_SOLID_ANGLE)
        offsets_m = self.desks.points_m(sample["screen_m"]) - sample["position_m"]
        return offsets_m, self.desks.solid_angles(sample["screen_m"], offsets_m)

    def _ways_to_go_on(self, is_repeat: bool) -> tuple[Array, Table]:
        """Each way's account, and what it holds of the next label. Only the leader may move or change its desk."""
        accounts, count = self.accounts, len(self.accounts["desk"])
        verdicts = np.repeat([Verdict.LOOKED, Verdict.STRAY, Verdict.BLIND], count)
        parents = np.tile(np.arange(count), 3)
        going_blind = accounts["going_blind"][parents]
        ways = {name: accounts[name][parents] for name in ("log_chance", "desk", "places_owed")}
        ways["log_chance"] += np.log(np.where(verdicts == Verdict.BLIND, going_blind, 1 - going_blind))
        ways |= {"verdict": verdicts, "is_move": np.zeros(3 * count, bool)}
        if is_repeat or not accounts["verdicts"].size:
            return parents, ways
        desks = np.arange(len(self.desks.all))
        is_same = desks == accounts["desk"][0]
        is_move = is_same | (self.desks.furniture != self.desks.furniture[accounts["desk"][0]])
        log_chances = np.where(is_same, np.log(MOVE), np.log(OTHER_DESK) + self.desks.log_chances)
        changes = {
            "log_chance": ways["log_chance"][0] + log_chances,
            "desk": desks,
            "places_owed": np.where(is_same, PLACES_FOR_A_MOVE, PLACES_FOR_A_DESK),
            "verdict": np.where(is_move, Verdict.MOVED, Verdict.LOOKED),
            "is_move": is_move,
        }
        return np.r_[parents, np.zeros_like(desks)], join(ways, changes)

    def _forecast(self, parents: Array, is_move: Array, sample: Row, misses_rad: Array) -> Table:
        """How far each way's filter is off for this label, and how far it expected to be."""
        accounts, terms = self.accounts, sample["terms"][:, :_TERMS]
        spread = (accounts["covariance"] @ terms[..., None])[parents, ..., 0]
        spread += is_move[:, None, None] * (_MOVE_DEVIATIONS**2 * terms)
        noise_rad2 = accounts["noise_share"][parents] * sample["noise_rad2"]
        variance_rad2 = (spread * terms).sum(2) + noise_rad2 + sample["label_rad2"]
        off_rad = misses_rad - (accounts["weights"] * terms).sum(2)[parents]
        return {"off_rad": off_rad, "variance_rad2": variance_rad2, "noise_rad2": noise_rad2, "spread": spread}


def _log_odds(forecast: Table, solid_angles: Array, is_repeat: bool) -> Array:
    """How much likelier the label is if it was looked at than if it fell at random.

    Anyone could predict a repeated place, so a repeat can count against an account, and never for it.
    """
    variance_rad2 = forecast["variance_rad2"]
    log_fits = _log_student(forecast["off_rad"] ** 2 / variance_rad2)
    level = np.minimum(np.sqrt(variance_rad2[:, 1] / solid_angles.clip(1e-9)) / _STUDENT_PEAK, 1)
    log_fit = log_fits[:, 0] + np.log((1 - LIDS_MISLEAD) * np.exp(log_fits[:, 1]) + LIDS_MISLEAD * level)
    log_odds = log_fit + np.log(solid_angles * _STUDENT_PEAK**2 / np.sqrt(variance_rad2.prod(1)) + 1e-30)
    if is_repeat:
        return np.minimum(np.minimum(log_odds, log_fit - _log_student(ORDINARY_SURPRISE)), 0)
    return log_odds


def _log_student(surprise: Array | float) -> Array:
    return -(DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(surprise / DEGREES_OF_FREEDOM)


def _likeliest(ways: Table, earlier_verdicts: Array) -> Array:
    """The leader, the best way at each desk, and the best ways that differ in their latest verdicts."""
    order = np.argsort(-ways["log_chance"], kind="stable")
    leader = order[np.argmax(ways["places_owed"][order] == 0)]
    order = order[ways["log_chance"][order] > ways["log_chance"][leader] - HOPELESS_LOG_ODDS]
    digits = np.c_[ways["desk"], ways["places_owed"], ways["verdict"], earlier_verdicts][order]
    stories = digits @ len(Verdict) ** np.arange(digits.shape[1])[::-1]
    variants = np.sort(np.unique(stories, return_index=True)[1])[:MOST_VARIANTS]
    at_each_desk = np.unique(2 * ways["desk"][order] + (ways["verdict"][order] >= Verdict.BLIND), return_index=True)[1]
    others = order[np.union1d(variants, at_each_desk)]
    return np.r_[leader, others[others != leader]]


def _gone_on(accounts: Table, ways: Table) -> Table:
    """The accounts with one more verdict, before they have learned from its label."""
    changes = ways["is_move"][:, None, None] * _MOVE_DEVIATIONS**2
    changes[..., GROUPS["offset"]] += _DRIFT_DEVIATION**2
    return accounts | {
        **{name: ways[name] for name in ("log_chance", "desk", "places_owed")},
        "going_blind": np.where(ways["verdict"] >= Verdict.BLIND, 1 - LOOKING_AGAIN, GOING_BLIND),
        "counted": np.where(ways["is_move"], FEWEST_COUNTED, accounts["counted"]),
        "covariance": accounts["covariance"] + _diagonal(changes),
        "verdicts": np.c_[accounts["verdicts"], ways["verdict"].astype(np.int8)],
        "desks": np.c_[accounts["desks"], ways["desk"].astype(np.int16)],
    }


def _taught(accounts: Table, forecast: Table, has_looked: Array) -> Table:
    """Kalman's update, in which a wide miss counts for less, and a step toward the noise that the miss shows."""
    variance_rad2, spread = forecast["variance_rad2"], forecast["spread"]
    surprises = forecast["off_rad"] ** 2 / variance_rad2
    trust = (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + surprises)
    gain = spread * (has_looked[:, None] * np.minimum(trust, 1) / variance_rad2)[..., None]
    counted = np.minimum(accounts["counted"] + has_looked, MOST_COUNTED)
    step = (trust * surprises - 1) * forecast["noise_rad2"] / variance_rad2 * (2 * has_looked / counted)[:, None]
    return {
        "weights": accounts["weights"] + gain * forecast["off_rad"][..., None],
        "covariance": accounts["covariance"] - gain[..., None] * spread[..., None, :],
        "noise_share": np.clip(accounts["noise_share"] * (1 + step), LEAST_NOISE_SHARE, MOST_NOISE_SHARE),
        "counted": counted,
    }


def _diagonal(variances: Array) -> Array:
    return variances[..., None] * np.eye(_TERMS)
