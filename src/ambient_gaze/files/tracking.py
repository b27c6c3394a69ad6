"""A recording, run through the chain."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ambient_gaze.files.recording import Moment
from ambient_gaze.files.track_table import event_row, frame_numbers, frame_texts
from ambient_gaze.labels.tally import LabelReport
from ambient_gaze.pipeline import CroppedFrame, GazeChain, Pipeline

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Row:
    numbers: list[float]  # of NUMBER_COLUMNS
    texts: tuple[str, str]  # of TEXT_COLUMNS


class RowMaker:
    """Runs a chain on each moment for its row, and gathers the rows of the events."""

    def __init__(self, chain: GazeChain) -> None:
        self.events: list[dict[str, Any]] = []
        self._chain = chain
        self._moment: Moment | None = None

    def row(self, moment: Moment, frame: CroppedFrame) -> Row:
        result = self._chain.process(frame, moment.labels, moment.shown)
        if result.attention:
            # When time is set back, the events that this ends belong to the frames before.
            clock = self._moment if self._moment and moment.stamp_ns < self._moment.stamp_ns else moment
            self.events += [event_row(event, clock) for event in result.attention.events]
        self._moment = moment
        return Row(frame_numbers(moment, result), frame_texts(result))

    def finish(self) -> None:
        if self._moment:
            self.events += [event_row(event, self._moment) for event in self._chain.last_events()]
        self.events.sort(key=lambda event: round(event["start_s"], 6))


def cropped(moment: Moment, pipeline: Pipeline) -> CroppedFrame:
    return pipeline.crop(moment.frame) if moment.frame else CroppedFrame(moment.stamp_ns)


def track_rows(moments: Iterable[Moment], pipeline: Pipeline, maker: RowMaker) -> Iterator[Row]:
    """A row for each moment. It is for the caller to finish the pipeline, which writes the profile."""
    for moment in moments:
        yield maker.row(moment, cropped(moment, pipeline))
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
