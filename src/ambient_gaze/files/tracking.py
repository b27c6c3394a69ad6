"""A recording, run through the stages."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ambient_gaze.attention.regions import Rectangle
from ambient_gaze.attention.settings import AttentionSettings
from ambient_gaze.attention.stage import AttentionStage
from ambient_gaze.datatypes.head import Head
from ambient_gaze.files.recording import Moment
from ambient_gaze.files.track_table import event_row, frame_numbers, frame_texts
from ambient_gaze.gaze.stage import GazeResult, GazeStage
from ambient_gaze.labels.tally import LabelReport
from ambient_gaze.pipeline import NO_EYES, Pipeline

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Row:
    numbers: list[float]  # of NUMBER_COLUMNS
    texts: tuple[str, str]  # of TEXT_COLUMNS


class RowMaker:
    """Turns each frame's result into its row. With `attention` it runs that stage too, and gathers the events."""

    def __init__(self, stage: GazeStage, attention: AttentionSettings | None) -> None:
        self.events: list[dict[str, Any]] = []
        self._stage = stage
        self._moment: Moment | None = None
        self.attention = AttentionStage(attention, stage.screen) if attention else None
        if self.attention and (unplaced := self.attention.scene.unplaced):
            logger.warning("regions that need a screen or a TF frame are left out: %s", ", ".join(unplaced))

    def row(self, moment: Moment, head: Head | None, result: GazeResult) -> Row:
        if self.attention is None:
            return Row(frame_numbers(moment, head, result, None), frame_texts(result, None))
        attention = self.attention.process(moment.stamp_ns, result.gaze, result.eye_state, self._stage.screen_pose())
        # When time is set back, the events that this ends belong to the frames before.
        clock = self._moment if self._moment and moment.stamp_ns < self._moment.stamp_ns else moment
        self.events += [event_row(event, clock) for event in attention.events]
        self._moment = moment
        return Row(frame_numbers(moment, head, result, attention), frame_texts(result, attention))

    def rectangles(self) -> dict[str, Rectangle]:
        regions = self.attention.scene.regions if self.attention else {}
        return {name: region for name, region in regions.items() if isinstance(region, Rectangle)}

    def finish(self) -> None:
        if self.attention and self._moment:
            self.events += [event_row(event, self._moment) for event in self.attention.finish()]
        self.events.sort(key=lambda event: round(event["start_s"], 6))


def track_rows(moments: Iterable[Moment], pipeline: Pipeline, maker: RowMaker) -> Iterator[Row]:
    """A row for each moment. It is for the caller to finish the pipeline, which writes the profile."""
    for moment in moments:
        if moment.frame:
            result = pipeline.process(moment.frame, moment.labels, moment.shown)
            yield maker.row(moment, result.head, result)
        else:
            yield maker.row(moment, None, NO_EYES)
    maker.finish()


def log_labels(report: LabelReport, summary: str = "") -> None:
    """What was found from a recording's labels, and then one line of `summary` and whatever went wrong with them."""
    for finding in report.found:
        logger.warning("found and allowed for: %s", finding)
    summary = "; ".join(filter(None, (summary, report.summary)))
    if report.trouble:
        logger.warning("%s. Warning: %s", summary, report.trouble)
    elif summary:
        logger.info("%s", summary)
