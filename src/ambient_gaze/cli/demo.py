"""`ambient-gaze demo`: the sample, through the real nodes."""

from pathlib import Path

import click

from ambient_gaze import sample
from ambient_gaze.arrays import Array
from ambient_gaze.bringup.plan import plan_live
from ambient_gaze.desktop.session import has_display
from ambient_gaze.errors import InputError
from ambient_gaze.progress import progress
from ambient_gaze.sample.lesson import FILES, VIDEO_FORMATS, Lesson, is_demo_video, write_video


@click.command("demo")
@click.option("--out", default="ambient_gaze_demo.mp4", show_default=True, metavar="FILE", help="The video to write.")
@click.option("--view/--no-view", default=None, help="Show a window.  [default: where there is a display]")
@click.option("--rate", default=1.0, show_default=True, help="How fast to play, if the machine keeps up.")
@click.option("--models-dir", default="", metavar="FOLDER", help="Where the face networks are, when offline.")
def command(out: str, view: bool | None, rate: float, models_dir: str) -> None:
    """Play 25 s of a rendered person, and their clicks, through the nodes, and watch the error fall.

    It needs no camera. It subscribes to gaze/point, in the namespace /demo so that it teaches no other instance,
    and leaves a video of what the nodes published.
    """
    video = Path(out).expanduser()
    if video.suffix.lower() not in VIDEO_FORMATS:
        raise InputError(f"{out} is no name for the video: end it with .mp4")
    if video.exists() and video.stat().st_size and not is_demo_video(video):
        raise InputError(f"{out} exists and is not from this demo; choose another name with --out, or remove it first")
    video.parent.mkdir(parents=True, exist_ok=True)
    wishes = {"view": has_display() if view is None else view, "rate": rate, "models_dir": models_dir}
    plan = plan_live({"source": str(sample.VIDEO), "namespace": "demo", "every_frame": True, **FILES, **wishes})
    from ambient_gaze.ros.demo import DemoNode  # --help works without ROS
    from ambient_gaze.ros.planned import planned_group

    lesson = Lesson()

    def on_point(frame: int, point_px: Array) -> None:
        lesson.score(frame, point_px)
        for row in lesson.finished_rows(frame):
            click.echo(row)

    with planned_group(plan) as group:
        subscriber = group.add(DemoNode)
        subscriber.on_point = on_point
        click.echo("Playing the sample through the nodes, with no calibration, and listening to /demo/gaze/point.\n")
        click.echo("clicks so far  error against the true gaze")
        group.start()
        group.wait()
    if group.signalled:
        raise click.Abort
    if not subscriber.results:
        raise InputError(
            "no gaze arrived from the nodes; check that this machine lets DDS use shared memory or loopback"
        )
    write_video(video, progress(lesson.pictures(subscriber.results), len(subscriber.results), "frame"))
    click.echo(f"\nWrote {video}. With a webcam, next: ambient-gaze run --view")
