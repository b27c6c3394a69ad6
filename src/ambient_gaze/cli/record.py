"""`ambient-gaze record`: a live session, or a video with its files, as a bag."""

import logging
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from typing import Any

import click

from ambient_gaze.bringup.plan import LIVE_SETTINGS, NOT_FOR_USERS, Plan, fields_of, plan_live
from ambient_gaze.bringup.settings import RecorderSettings
from ambient_gaze.cli.options import given, settings_from, settings_options
from ambient_gaze.errors import InputError
from ambient_gaze.files.bags.topics import remap_rules
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.session_writer import SessionWriter
from ambient_gaze.files.settings import SourceSettings, TruthSettings
from ambient_gaze.files.truth import read_truth
from ambient_gaze.progress import progress

logger = logging.getLogger(__name__)
_FILES = {"camera_info", "screen", "labels", "stimulus", "stimulus_window", "folder_rate_hz"}
_WITH_CAMERA = {"source", "mouse", "capture_screen", "view", "params_file"}
_LIVE = {"outputs", "image_transport", "network", "namespace", *_WITH_CAMERA}
_NOT_OFFERED = {*fields_of(LIVE_SETTINGS), *NOT_FOR_USERS} - _LIVE - {*SourceSettings.model_fields}


@click.command("record")
@click.argument("recording", metavar="[INPUT]", required=False)
@click.option("--source", metavar="CAMERA", help="Start the nodes too, as `run` does, on this camera: 0 is the first.")
@settings_options(*LIVE_SETTINGS, RecorderSettings, SourceSettings, TruthSettings, without={*_NOT_OFFERED, "source"})
def command(recording: str | None, **options: Any) -> None:
    """Write a standard rosbag2 (MCAP) of everything needed to repeat a session.

    \b
    Record the nodes that are running (from `ambient-gaze run` or launch), until Ctrl-C:
      ambient-gaze record --out ada_1
    Start them too, on the first webcam, with your clicks as labels:
      ambient-gaze record --out ada_1 --source 0 --mouse --view
    Pack a video or a folder of images with its files; this needs no ROS:
      ambient-gaze record ada.mp4 --out ada_1 --screen screen.yaml --labels clicks.csv --truth truth.csv

    A bag shows the person's face, and their screen if that is being captured. A recording that is killed keeps
    what it had. Nothing that exists is overwritten.
    """
    settings = settings_from(RecorderSettings, options)
    if recording:
        _refuse(options, _LIVE, "applies to live recording only; leave it out, or leave out INPUT")
        writer = _convert(recording, settings, options)
    else:
        _refuse(options, {"truth"}, "goes with an INPUT")
        writer = _record_live(_plan(options))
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
    if recording.labels_after_the_end:
        logger.warning("left out: %d labels come after the last frame", recording.labels_after_the_end)
    if recording.screen is None and any(writer.counts[f"/labels/{kind}"] for kind in ("click", "dot", "reference")):
        logger.warning("the bag has points on a screen, but no screen: pass --screen now, or when it is read")
    return writer


def _plan(options: Mapping[str, Any]) -> Plan:
    if options["source"]:
        plan = plan_live(given(options), extra_nodes=["recorder"])
    else:
        _refuse(options, _FILES | _WITH_CAMERA, "needs an INPUT or --source; running nodes bring their own")
        plan = plan_live({**given(options), "nodes": "recorder"})
    return replace(plan, remappings=plan.remappings | remap_rules(options["remap"]))


def _record_live(plan: Plan) -> SessionWriter:
    from ambient_gaze.ros.nodes.recorder import RecorderNode
    from ambient_gaze.ros.planned import planned_group  # only this way needs ROS

    with planned_group(plan) as group:
        recorder = group.node(RecorderNode)
        group.start()
        group.wait()
    if not recorder.writer.counts[recorder.writer.image_topic]:
        raise InputError("no image came, so no session was recorded; start `ambient-gaze run` or a camera driver first")
    if dropped := recorder.counts["pictures dropped"] + recorder.counts["messages refused"]:
        logger.warning("%d pictures were damaged or came too fast, and are not in the bag", dropped)
    return recorder.writer
