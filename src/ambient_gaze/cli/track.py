"""`ambient-gaze track`: a recording in, a table of head pose and gaze out."""

import logging
from collections import Counter
from contextlib import ExitStack, closing
from typing import Any

import click

from ambient_gaze.cli.options import settings_from, settings_options
from ambient_gaze.files.outputs import csv_line, refuse_overwriting, refuse_replacing_other_than, whole_file
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.files.track_table import (
    DIRECTION,
    EVENT_COLUMNS,
    FRAME_HEADER,
    NUMBER_COLUMNS,
    TEXT_COLUMNS,
    frame_line,
)
from ambient_gaze.files.tracking import RowMaker, log_labels, track_rows
from ambient_gaze.pipeline import Pipeline, PipelineSettings
from ambient_gaze.progress import progress

logger = logging.getLogger(__name__)
_FACE, _GAZE = NUMBER_COLUMNS.index("face"), NUMBER_COLUMNS.index(DIRECTION[0])
_EYE_STATE = TEXT_COLUMNS.index("eye_state")
_TABLE_START, _EVENTS_START = ",".join(NUMBER_COLUMNS[:4]), ",".join(EVENT_COLUMNS[:3])


@click.command("track")
@click.argument("source", metavar="INPUT")
@click.option("--out", required=True, metavar="OUT.csv", help="The table to write: one row for every frame.")
@click.option("--events", metavar="EVENTS.csv", help="Also write fixations, blinks and visits to regions here.")
@settings_options(SourceSettings, PipelineSettings, without=("save_period_s",))
def command(source: str, out: str, events: str | None, **options: Any) -> None:
    """Write head pose and gaze for every frame of INPUT: a video, a folder of images or a bag.

    \b
    Head pose and the gaze ray need nothing else:
      ambient-gaze track talk.mp4 --out gaze.csv
    A screen gives a gaze point, labels teach it the person, and a profile keeps what it learned:
      ambient-gaze track a.mp4 --out a.csv --screen screen.yaml --labels clicks.csv --profile ada.npz
      ambient-gaze track b.mp4 --out b.csv --screen screen.yaml --profile ada.npz --freeze
    A bag brings its own calibration, screen and labels. What was attended to, and when:
      ambient-gaze track session/ --out gaze.csv --regions regions.yaml --events events.csv

    \b
    The columns of OUT.csv; a cell is empty where there is no value:
      frame, t                  from 0; seconds
      face, blink               0 or 1
      head_x..z, head_qx..qw    metres and a quaternion, in the camera's optical frame
      gaze_x, gaze_y            screen pixels, with gaze_cov_xx, _xy and _yy in pixels squared
      gaze_dx..dz, gaze_sd_deg  the ray's direction in the optical frame, and its deviation
      region, region_probability, dwell_s    with --regions or --events
      eye_state                 open, blinking or hidden
    """
    files, settings = settings_from(SourceSettings, options), settings_from(PipelineSettings, options)
    taken = [source, *files.files, settings.regions]
    for output in filter(None, (settings.profile, out, events)):
        refuse_overwriting(output, taken)
        taken.append(output)
    refuse_replacing_other_than(out, _TABLE_START)
    if events:
        refuse_replacing_other_than(events, _EVENTS_START)
    recording = Recording(source, files)
    with closing(Pipeline(settings, recording.screen, recording.mirrored, attends=bool(events))) as pipeline:
        maker = RowMaker(pipeline.chain)
        counts = _write_tables(recording, pipeline, maker, out, events)
        pipeline.finish()
    faces, hidden, gazes = counts["faces"], counts["hidden"], counts["gazes"]
    of_them = f" ({hidden} with hidden eyes)" if hidden else ""
    if not faces:
        logger.warning("no face was found")
    elif hidden == faces:
        logger.warning("the eyes were hidden throughout, as by sunglasses, so there is no gaze")
    elif not gazes:
        logger.warning("the %s method has not learned enough to estimate; see --labels and --stimulus", settings.method)
    report = pipeline.chain.stage.label_report(whole_run=True, after_the_end=recording.labels_after_the_end)
    log_labels(report, f"{out}: {counts['frames']} frames, {faces} with a face{of_them}, {gazes} with gaze")


def _write_tables(
    recording: Recording, pipeline: Pipeline, maker: RowMaker, out: str, events: str | None
) -> Counter[str]:
    """Returns how many frames there were, and how many with a face, with hidden eyes and with gaze."""
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        table = stack.enter_context(whole_file(out))
        event_table = stack.enter_context(whole_file(events)) if events else None
        table.write(f"{FRAME_HEADER}\n")
        moments = stack.enter_context(closing(progress(recording, recording.frame_count, "frame")))
        for row in track_rows(moments, pipeline, maker):
            table.write(frame_line(row.numbers, row.texts))
            has_gaze, is_hidden = abs(row.numbers[_GAZE]) <= 1, row.texts[_EYE_STATE] == "hidden"
            counts.update(frames=1, faces=int(row.numbers[_FACE]), hidden=int(is_hidden), gazes=int(has_gaze))
        if event_table:
            event_table.writelines(map(csv_line, (EVENT_COLUMNS, *(event.values() for event in maker.events))))
    return counts
