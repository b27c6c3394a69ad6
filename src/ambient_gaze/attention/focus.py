"""Which region is attended to: hysteresis on the probabilities, and dwell time."""

from collections.abc import Mapping

from ambient_gaze.attention.events import Event
from ambient_gaze.attention.settings import AttentionSettings


class Focus:
    def __init__(self, settings: AttentionSettings) -> None:
        self._settings = settings
        self.region, self.since_ns = "", 0
        self._dwelt = False
        self._seen_ns = 0
        self._rival: str | None = None  # what would take over if it lasted; "" for no region
        self._rival_ns = self._doubt_ns = 0

    def update(self, stamp_ns: int, probabilities: Mapping[str, float]) -> list[Event]:
        settings, events = self._settings, []
        self._seen_ns = stamp_ns
        favourite = self._favourite(probabilities)
        if favourite == self.region:
            self._rival = None
        else:
            if self._rival is None:
                self._doubt_ns = stamp_ns
            if favourite != self._rival:
                self._rival, self._rival_ns = favourite, stamp_ns
            if self.region and stamp_ns - self._doubt_ns >= settings.switch_time_s * 1e9:
                events.append(Event("leave", self.since_ns, self._doubt_ns, self.region))
                self.region = ""
            if favourite and stamp_ns - self._rival_ns >= settings.switch_time_s * 1e9:
                self.region, self.since_ns, self._dwelt, self._rival = favourite, self._rival_ns, False, None
                events.append(Event("enter", self.since_ns, stamp_ns, self.region))
        steady = self.region and self._rival is None
        if steady and not self._dwelt and stamp_ns - self.since_ns >= settings.dwell_time_s * 1e9:
            self._dwelt = True
            events.append(Event("dwell", self.since_ns, stamp_ns, self.region))
        return events

    def finish(self) -> list[Event]:
        """End the visit at the last frame that was seen."""
        region, self.region, self._rival = self.region, "", None
        return [Event("leave", self.since_ns, self._seen_ns, region)] if region else []

    def _favourite(self, probabilities: Mapping[str, float]) -> str:
        if probabilities.get(self.region, 0.0) >= self._settings.leave_probability:
            return self.region
        best = max(probabilities, key=probabilities.__getitem__, default="")
        return best if probabilities.get(best, 0.0) >= self._settings.enter_probability else ""
