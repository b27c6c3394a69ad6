"""`ambient-gaze track`: a recording in, a table of head pose and gaze out."""

from typing import Any

import click
from tqdm import tqdm

from ambient_gaze.cli.options import settings_from, settings_options
from ambient_gaze.pipeline import Pipeline, PipelineSettings
from ambient_gaze.recordings.outputs import refuse_overwriting, whole_file
from ambient_gaze.recordings.recording import Recording
from ambient_gaze.recordings.settings import SourceSettings
from ambient_gaze.recordings.track_table import TrackTable


@click.command("track")
@click.argument("source", metavar="INPUT")
@click.option("--out", required=True, metavar="OUT.csv", help="The table to write.")
@settings_options(SourceSettings, PipelineSettings, without=("save_period_s",))
def command(source: str, out: str, **options: Any) -> None:
    """Write head pose and gaze for every frame of INPUT: a video, a folder of images or a bag."""
    files, settings = settings_from(SourceSettings, options), settings_from(PipelineSettings, options)
    refuse_overwriting(out, (source, files.camera_info, files.screen, files.labels, files.stimulus, settings.profile))
    recording = Recording(source, files)
    pipeline = Pipeline(settings, recording.screen)
    with whole_file(out) as file:
        table = TrackTable(file)
        for moment in tqdm(recording, total=recording.frame_count, unit="frame", disable=None, leave=False):
            table.add(moment, pipeline.process(moment.frame, moment.labels, moment.shown) if moment.frame else None)
    pipeline.finish()
