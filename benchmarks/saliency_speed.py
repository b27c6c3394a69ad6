"""Time GBVS and the saliency stage on one core, and follow the memory over an hour of viewing.

python benchmarks/saliency_speed.py [--method saliency_gp|fused] [--minutes 60]
"""

import resource
import time
from itertools import cycle, islice

import click
import cv2
import numpy as np
from saliency_picture import scene
from threadpoolctl import threadpool_limits

from ambient_gaze import sample
from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.pipeline import CroppedFrame, GazeChain, Pipeline, PipelineSettings
from ambient_gaze.saliency.gbvs import Gbvs, master_map
from ambient_gaze.saliency.settings import SaliencySettings
from ambient_gaze.saliency.stage import SaliencyStage

RATE_HZ = 15
SHOT_FRAMES, MOVING_FRAMES = 90, 4


def stamp_ns(frame):
    return frame * 10**9 // RATE_HZ


def milliseconds_each(work, items):
    work(items[0])
    start_s = time.process_time()
    for item in items[1:]:
        work(item)
    return 1000 * (time.process_time() - start_s) / (len(items) - 1)


def time_saliency():
    film = [scene(500 + 10 * frame) for frame in range(61)]
    for size in ((640, 360), (1920, 1080)):
        pictures = [cv2.resize(picture, size) for picture in film]
        seen = [Gbvs(pictures[-1])]

        def all_24_maps(picture, seen=seen):
            gbvs = Gbvs(picture)
            master_map((gbvs.static_channels() | gbvs.dynamic_channels(seen.pop())).values())
            seen.append(gbvs)

        print(f"{size[0]}x{size[1]}  GBVS {milliseconds_each(all_24_maps, pictures):.1f} ms a frame")
        for model in ("thesis", "sharp"):
            for name, images in (("moving", pictures), ("static", pictures[:1] * 61)):
                stage = SaliencyStage(SaliencySettings(saliency_model=model))
                shown = [ScreenImage(stamp_ns(frame), image) for frame, image in enumerate(images)]
                print(
                    f"  {model} stage, {name} at {RATE_HZ} Hz: {milliseconds_each(stage.process, shown):.2f} ms a frame"
                )


def endless_film():
    """Each shot is a new cut from the drawn scene, and pans for a moment."""
    generator, picture = np.random.default_rng(0), scene(700)
    while True:
        x, y = generator.integers(0, (200, 110))
        tinted = np.roll(picture, generator.integers(3), axis=2)
        for frame in range(SHOT_FRAMES):
            if frame < MOVING_FRAMES:
                image = cv2.resize(tinted[y : y + 243, x + frame : x + frame + 432], (640, 360))
            yield image


def view_for(minutes, method):
    """The demo's eyes, over and over, before a film that never repeats."""
    recording = Recording(sample.VIDEO, SourceSettings(camera_info=str(sample.CAMERA_INFO), screen=str(sample.SCREEN)))
    pipeline, moments = Pipeline(), islice(recording, 300)
    seen = [(moment.frame.camera, eyes) for moment in moments if (eyes := pipeline.process(moment.frame).eyes)]
    chain, frames = GazeChain(PipelineSettings(method=method), recording.screen), minutes * 60 * RATE_HZ
    for frame, (camera, eyes), image in zip(range(1, frames + 1), cycle(seen), endless_film(), strict=False):
        now_ns = stamp_ns(frame)
        cropped = CroppedFrame(now_ns, camera, eyes=Eyes(now_ns, eyes.image, eyes.head))
        chain.process(cropped, shown=[ScreenImage(now_ns, image)])
        if frame % (600 * RATE_HZ) == 0:
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{method}, minute {frame // (60 * RATE_HZ)}: {peak_mb:.0f} MB at most", flush=True)
    readings = [chain.stage._network.read(eyes) for _, eyes in seen]
    print(f"{method}: {milliseconds_each(chain.stage._estimator.estimate, readings):.2f} ms an estimate")


@click.command(help=__doc__)
@click.option("--method", type=click.Choice(["saliency_gp", "fused"]), help="Follow this method's memory instead.")
@click.option("--minutes", default=60, help="How long it views.")
def main(method, minutes):
    cv2.setNumThreads(1)
    threadpool_limits(1)
    if method:
        view_for(minutes, method)
    else:
        time_saliency()


if __name__ == "__main__":
    main()
