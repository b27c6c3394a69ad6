"""Rival accounts of the labels so far, kept alive until the evidence settles them.

An account gives each label a desk and a verdict. It is scored by how much better than chance its own filter foretold
each label that it says was looked at. This is multiple hypothesis tracking (Reid 1979).
"""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import to_angles
from ambient_gaze.gaze.fused.desks import Desks, Extent
from ambient_gaze.gaze.fused.forecasts import forecast, new_filters, updated
from ambient_gaze.gaze.fused.table import Row, Table, join, select
from ambient_gaze.geometry.pose import unit


class Verdict(IntEnum):
    LOOKED = 0
    MOVED = 1  # looked at, and the first label since the chair, the light or the camera moved
    STRAY = 2  # one label made while looking elsewhere
    BLIND = 3  # one of a stretch of labels that have nothing to do with the eyes
    IDLE = 4  # in such a stretch, but only because it repeats a place: it does fit the eyes


# The chances from one label to the next. These are judgements, and a few labels outweigh them.
MOVE, OTHER_DESK, GOING_BLIND, LOOKING_AGAIN, BLIND_AT_FIRST = 0.01, 0.001, 0.003, 0.005, 0.02
# A few labels that fit, and then none, are more often luck than a person who soon stopped looking.
LUCKY_LABELS, GOING_BLIND_EARLY = 4, 2e-5
STRAY = 0.1  # for any kind of label, since a frame that the network misreads altogether looks the same
# Good labels that are thrown away cost more than bad ones that are kept, so each new place counts against blindness.
BENEFIT_OF_THE_DOUBT = 0.55
PLACES_FOR_A_CHANGE = 3  # an account of a move or of another desk cannot lead until it has foretold this many
SAME_PLACE_RAD, SAME_SPOT_RAD, PLACES_REMEMBERED = np.radians(3.0), np.radians(1.0), 3
# Chi-squared: the very same spot is probably a button, and is held to more than a target that creeps along.
SPOT_SURPRISE, PLACE_SURPRISE = 3.5, 9.0
FITTING_LOG_ODDS = -1.0  # of a repeat that fits the eyes
TARGETS_SOLID_ANGLE = 0.6  # over which 3D targets lie
MOST_VARIANTS, HOPELESS_LOG_ODDS, TELLING_VERDICTS = 32, 17.0, 3


@dataclass(frozen=True, eq=False)
class Rivals:
    desks: Desks
    accounts: Table  # a row for each, with its filter; the leader first
    places_m: Array  # (k, 3): the latest labels that were not repeats, at the stated desk
    latest_m: Array  # (k, 3): the latest of all
    extent: Extent

    @classmethod
    def before_any_label(cls, desks: Desks) -> "Rivals":
        count = len(desks.all)
        accounts = new_filters(count) | {
            "log_chance": desks.log_chances,
            "desk": np.arange(count),
            "places_owed": np.where(np.arange(count) == 0, 0, PLACES_FOR_A_CHANGE),
            "going_blind": np.full(count, BLIND_AT_FIRST),  # the chance that the next label is blind
            "verdicts": np.zeros((count, 0), np.int8),
            "desks": np.zeros((count, 0), np.int16),
        }
        return cls(desks, accounts, np.zeros((0, 3)), np.zeros((0, 3)), Extent())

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
        points_m, solid_angles, extent = self._label_at_each_desk(sample)
        offsets_m = points_m - sample["position_m"]
        misses_rad = to_angles(offsets_m @ sample["axes"]) + sample["pull_rad"] - sample["angles_rad"]
        is_repeat = _is_within(SAME_PLACE_RAD, offsets_m[0], self.places_m - sample["position_m"])
        is_same_spot = _is_within(SAME_SPOT_RAD, offsets_m[0], self.latest_m - sample["position_m"])
        excused_surprise = (SPOT_SURPRISE if is_same_spot else PLACE_SURPRISE) if is_repeat else None

        ways = self._ways_to_go_on(may_change=not is_repeat and self.accounts["verdicts"].size > 0)
        parents, desks = ways.pop("parent"), ways["desk"]
        forecasts = forecast(self.accounts, parents, ways["verdict"] == Verdict.MOVED, sample, misses_rad[desks])
        ways = _scored(ways, forecasts.log_odds(solid_angles[desks], excused_surprise), is_repeat)
        if extent is not self.extent:
            news = self.desks.log_odds_of_extent(extent) - self.desks.log_odds_of_extent(self.extent)
            ways["log_chance"] += news[desks]

        kept = _likeliest(ways, self.accounts["verdicts"][parents, -TELLING_VERDICTS:])
        accounts = _gone_on(select(self.accounts, parents[kept]), select(ways, kept))
        places_m, latest_m = (np.r_[each, points_m[:1]][-PLACES_REMEMBERED:] for each in (self.places_m, self.latest_m))
        if is_repeat:
            return Rivals(self.desks, accounts, self.places_m, latest_m, extent)
        accounts |= updated(accounts, forecasts.chosen(kept), learns=ways["verdict"][kept] <= Verdict.MOVED)
        return Rivals(self.desks, accounts, places_m, latest_m, extent)

    def _label_at_each_desk(self, sample: Row) -> tuple[Array, Array, Extent]:
        """Its points and their solid angles, and the labels' extent with it."""
        if not sample["on_screen"] or self.desks.stated is None:
            return sample["target_m"] * self.desks.flips, np.full(len(self.desks.all), TARGETS_SOLID_ANGLE), self.extent
        points_m = self.desks.points_m(sample["screen_m"])
        solid_angles = self.desks.solid_angles(sample["screen_m"], points_m - sample["position_m"])
        return points_m, solid_angles, self.extent.including(sample["screen_m"][:2], float(sample["label_reach"]))

    def _ways_to_go_on(self, may_change: bool) -> Table:
        """A row for each account and each verdict on the next label. Only the leader may move or change its desk."""
        accounts, count = self.accounts, len(self.accounts["desk"])
        verdicts = np.repeat([Verdict.LOOKED, Verdict.STRAY, Verdict.BLIND], count)
        parents = np.tile(np.arange(count), 3)
        ways = {name: accounts[name][parents] for name in ("log_chance", "desk", "places_owed")}
        going_blind = accounts["going_blind"][parents]
        ways["log_chance"] += np.log(np.where(verdicts == Verdict.BLIND, going_blind, 1 - going_blind))
        ways |= {"verdict": verdicts, "parent": parents}
        if not may_change:
            return ways
        desks = np.arange(len(self.desks.all))
        is_same = desks == accounts["desk"][0]
        has_other_furniture = self.desks.furniture != self.desks.furniture[accounts["desk"][0]]
        log_chances = np.where(is_same, np.log(MOVE), np.log(OTHER_DESK) + self.desks.log_chances)
        changes = {
            "log_chance": ways["log_chance"][0] + log_chances,
            "desk": desks,
            "places_owed": np.full_like(desks, PLACES_FOR_A_CHANGE),
            "verdict": np.where(is_same | has_other_furniture, Verdict.MOVED, Verdict.LOOKED),
            "parent": np.zeros_like(desks),
        }
        return join(ways, changes)


def _is_within(angle_rad: float, offset_m: Array, others_m: Array) -> bool:
    return bool((unit(others_m) @ unit(offset_m) > np.cos(angle_rad)).any())


def _scored(ways: Table, log_odds: Array, is_repeat: bool) -> Table:
    """With the label seen. `log_odds` are those that it was looked at."""
    is_stray, is_blind = ways["verdict"] == Verdict.STRAY, ways["verdict"] == Verdict.BLIND
    if is_repeat:
        gained = np.select([is_stray, is_blind], [np.log(STRAY), 0.0], log_odds)
        news = {"verdict": np.where(is_blind & (log_odds > FITTING_LOG_ODDS), Verdict.IDLE, ways["verdict"])}
    else:
        not_looked = [np.log(STRAY), np.log(BENEFIT_OF_THE_DOUBT)]
        gained = np.select([is_stray, is_blind], not_looked, np.log1p(-STRAY) + log_odds)
        news = {"places_owed": np.maximum(ways["places_owed"] - ~(is_stray | is_blind), 0)}
    return ways | news | {"log_chance": ways["log_chance"] + gained}


def _likeliest(ways: Table, earlier_verdicts: Array) -> Array:
    """The leader, the best ways at each desk, and the best ways that differ in their latest verdicts."""
    order = np.argsort(-ways["log_chance"], kind="stable")
    leader = order[np.argmax(ways["places_owed"][order] == 0)]
    order = order[ways["log_chance"][order] > ways["log_chance"][leader] - HOPELESS_LOG_ODDS]
    variants = _first_of_each(np.c_[ways["desk"], ways["places_owed"], ways["verdict"], earlier_verdicts][order])
    at_each_desk = _first_of_each(np.c_[ways["desk"], ways["verdict"] >= Verdict.BLIND][order])
    others = order[np.union1d(variants[:MOST_VARIANTS], at_each_desk)]
    return np.r_[leader, others[others != leader]]


def _first_of_each(rows: Array) -> Array:
    """The indices, in order, of the rows of small whole numbers that differ from all before them."""
    return np.sort(np.unique(np.ravel_multi_index(tuple(rows.T), rows.max(0) + 1), return_index=True)[1])


def _gone_on(accounts: Table, ways: Table) -> Table:
    is_young = (accounts["verdicts"] <= Verdict.MOVED).sum(1) < LUCKY_LABELS
    going_blind = np.where(is_young, GOING_BLIND_EARLY, GOING_BLIND)
    return accounts | {
        **{name: ways[name] for name in ("log_chance", "desk", "places_owed")},
        "going_blind": np.where(ways["verdict"] >= Verdict.BLIND, 1 - LOOKING_AGAIN, going_blind),
        "verdicts": np.c_[accounts["verdicts"], ways["verdict"].astype(np.int8)],
        "desks": np.c_[accounts["desks"], ways["desk"].astype(np.int16)],
    }
