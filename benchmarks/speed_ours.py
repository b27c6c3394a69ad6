"""Run the Python API on one video and print its timings as JSON. speed.py starts one such process for each run."""

import json
import sys
import time
from collections import Counter

import cv2

from ambient_gaze import pipeline
from ambient_gaze.eyes.network import EyeNetwork
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.gaze.methods import new_estimator
from ambient_gaze.gaze.stage import GazeStage
from ambient_gaze.head.tracker import HeadTracker

spent_s, calls = Counter(), Counter()


def timed(stage, function):
    def run(*arguments, **named):
        start_s = time.process_time()
        result = function(*arguments, **named)
        spent_s[stage] += time.process_time() - start_s
        calls[stage] += 1
        return result

    return run


def time_stages(settings, has_stimulus):
    estimator = type(new_estimator(settings, None, False))
    stages = [
        ("head", HeadTracker, "track"),
        ("crop", pipeline, "crop_eyes"),
        ("eye network", EyeNetwork, "read"),
        ("estimate", estimator, "estimate"),
        ("learn", GazeStage, "_teach"),
        ("learn", estimator, "watch"),
    ]
    if has_stimulus:
        from ambient_gaze.saliency.stage import SaliencyStage

        stages.append(("saliency", SaliencyStage, "process"))
    for stage, owner, name in stages:
        setattr(owner, name, timed(stage, getattr(owner, name)))


def main(video, files, options):
    cv2.setNumThreads(1)
    settings, recording = pipeline.PipelineSettings(**options), Recording(video, SourceSettings(**files))
    time_stages(settings, "stimulus" in files)
    chain, moments = pipeline.Pipeline(settings, recording.screen), iter(recording)
    read, process = timed("decode", lambda: next(moments, None)), timed("all", chain.process)
    first_gaze_s, faces, gazes = None, 0, 0
    while moment := read():
        result = process(moment.frame, moment.labels, moment.shown)
        faces, gazes = faces + bool(result.head), gazes + bool(result.gaze)
        first_gaze_s = first_gaze_s or (result.gaze and time.time())
    frames = calls["all"]
    timed("all", chain.finish)()
    milliseconds = {stage: 1000 * seconds / frames for stage, seconds in spent_s.items()}
    print(json.dumps({"ms": milliseconds, "faces": faces / frames, "gazes": gazes / frames, "first_s": first_gaze_s}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
