"""`ambient-gaze record`: a live session, or a video with its files, as a bag."""

import logging
from collections.abc import Collection, Mapping
from contextlib import closing
from itertools import takewhile
from typing import Any

import click

from ambient_gaze.cli.options import given, settings_from, settings_options
from ambient_gaze.errors import InputError
from ambient_gaze.nodes.environment import NetworkSettings
from ambient_gaze.nodes.recorder_settings import RecorderSettings
from ambient_gaze.recordings.progress import progress
from ambient_gaze.recordings.recording import Recording
from ambient_gaze.recordings.session_writer import SessionWriter
from ambient_gaze.recordings.settings import SourceSettings, TruthSettings
from ambient_gaze.recordings.truth import read_truth

logger = logging.getLogger(__name__)
_LIVE_ONLY = ("outputs", "image_transport", "network", "namespace")
_REMAPPED = {"image_topic": "camera/image_raw", "camera_info_topic": "camera/camera_info"}


@click.command("record")
@click.argument("source", metavar="[INPUT]", required=False)
@settings_options(RecorderSettings, SourceSettings, TruthSettings, NetworkSettings)
@click.option("--namespace", default="", help="Live only: the namespace of the nodes to record.")
def command(source: str | None, **options: Any) -> None:
    """Write a standard rosbag2 (MCAP) of everything needed to repeat a session.

    \b
    With no INPUT it records the nodes that are running (`ambient-gaze run`, or launch), until Ctrl-C:
      ambient-gaze record --out ada_1
    With a video or a folder of images as INPUT it needs no ROS, and packs that with its files:
      ambient-gaze record ada.mp4 --out ada_1 --screen screen.yaml --labels clicks.csv --truth truth.csv

    A bag shows the person's face, and their screen if that is being captured. A recording that is killed keeps
    what it had. Nothing that exists is overwritten.
    """
    settings = settings_from(RecorderSettings, options)
    if source:
        _refuse(options, _LIVE_ONLY, "applies to live recording only; leave it out, or leave out INPUT")
        writer = _convert(source, settings, options)
    else:
        files = {*SourceSettings.model_fields, "truth"} - {*RecorderSettings.model_fields, *_REMAPPED, "remap"}
        _refuse(options, files, "goes with an INPUT; a live recording takes it from the nodes, so give it to `run`")
        writer = _record_live(settings, options)
    labels = sum(count for topic, count in writer.counts.items() if topic.startswith("/labels/"))
    logger.info("%s: %d frames, %d labels", writer.path, writer.counts[writer.image_topic], labels)


def _refuse(options: Mapping[str, Any], names: Collection[str], reason: str) -> None:
    for name in given(options):
        if name in names:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}.", click.get_current_context())


def _convert(source: str, settings: RecorderSettings, options: Mapping[str, Any]) -> SessionWriter:
    recording = Recording(source, settings_from(SourceSettings, options))
    truth = read_truth(options["truth"], recording)
    with (
        closing(SessionWriter(settings.bag_path(), settings)) as writer,
        closing(progress(recording, recording.frame_count, "frame")) as moments,
    ):
        wanted = takewhile(lambda moment: not 0 < settings.duration_s <= moment.elapsed_s, moments)
        writer.write_recording(wanted, recording.screen, truth)
    return writer


def _record_live(settings: RecorderSettings, options: Mapping[str, Any]) -> SessionWriter:
    from ambient_gaze.nodes.group import NodeGroup  # only this way needs ROS
    from ambient_gaze.nodes.recorder import RecorderNode

    rules = [f"{topic}:={options[name]}" for name, topic in _REMAPPED.items() if options[name]]
    rules += filter(None, map(str.strip, options["remap"].split(",")))
    remapping = ["--ros-args", *(part for rule in rules for part in ("-r", rule))]
    with NodeGroup(options["network"], options["namespace"], remapping) as group:
        recorder = group.add(RecorderNode, **settings.model_dump())
        group.start()
        group.wait()
    if not recorder.writer.counts[recorder.writer.image_topic]:
        raise InputError("no image came, so no session was recorded; start `ambient-gaze run` or a camera driver first")
    if dropped := recorder.counts["pictures dropped"] + recorder.counts["messages refused"]:
        logger.warning("%d pictures were damaged or came too fast, and are not in the bag", dropped)
    return recorder.writer
