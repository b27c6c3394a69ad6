"""Live figures of the nodes, in one process and in one each: latency, delivery, CPU time, start-up and memory.

    python benchmarks/live.py [--size 640x480 ...] [--seconds 20] [--method fused] [--soak-minutes 60]

The camera node plays the sample, scaled to each size, at 30 Hz with its clicks; this process subscribes.
Latency runs from the moment at which a frame is due, which is its stamp. CPU time includes the camera node, which
decodes the video; that node's own share is given where it has a process of its own. Use an idle machine.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import psutil
import yaml

from ambient_gaze import sample
from ambient_gaze.bringup.environment import ONE_THREAD
from ambient_gaze.bringup.plan import plan_live
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import NodeGroup
from ambient_gaze.ros.wire import messages
from ambient_gaze.ros.wire.topics import GAZE_POINT, GAZE_STATE, PLAYBACK

WARM_UP_S = 2.0
RCLPY_EXECUTOR = """
from ambient_gaze.ros.runtime.executor import NodeThread
NodeThread._turn = lambda self, timeout_ns: self.spin_once(None if timeout_ns < 0 else 0)
"""
os.environ.setdefault("ROS_DOMAIN_ID", "29")
ENVIRONMENT = os.environ | ONE_THREAD  # as it is before this process names its own DDS profile


class Listener(StageNode):
    name = "listener"

    def __init__(self, **options):
        super().__init__(**options)
        self.sent, self.blinks, self.arrived = [], set(), {}
        self.subscribe(PLAYBACK, lambda message: self.sent.append(messages.stamp_of(message)))
        self.subscribe(GAZE_POINT, lambda message: self.arrived.update({messages.stamp_of(message): time.time_ns()}))
        self.subscribe(GAZE_STATE, self._on_state)

    def _on_state(self, message):
        if messages.numbers_from(message)["blink"]:
            self.blinks.add(messages.stamp_of(message))


def scaled_sample(size, folder):
    """The sample at this height, with black at its sides, and the calibration that goes with it."""
    width, height = map(int, size.split("x"))
    video, scale = folder / f"{size}.mp4", height / 480
    if (width, height) == (640, 480):
        return {"source": str(sample.VIDEO), "camera_info": str(sample.CAMERA_INFO)}
    with av.open(str(video), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "ultrafast", "crf": "18"})
        stream.width, stream.height = width, height
        for picture in open_pictures(sample.VIDEO):
            large = av.VideoFrame.from_ndarray(picture.image, "bgr24").to_ndarray(width=height * 4 // 3, height=height)
            margin = (width - large.shape[1]) // 2
            padded = np.pad(large, ((0, 0), (margin, margin), (0, 0)))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(padded, "bgr24")))
        container.mux(stream.encode())
    focal = 600 * scale
    matrix = [focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1]
    calibration = {"image_width": width, "image_height": height, "camera_matrix": {"data": matrix}}
    video.with_suffix(".yaml").write_text(yaml.safe_dump(calibration))
    return {"source": str(video), "camera_info": str(video.with_suffix(".yaml"))}


def commands(values, together, folder, prelude=""):
    file = folder / "parameters.yaml"
    plan = plan_live(values)
    merged = {name: value for parameters in plan.nodes.values() for name, value in parameters.items()}
    file.write_text(yaml.safe_dump({"/**": {"ros__parameters": merged}}))
    if together:
        start = prelude + "from ambient_gaze.cli.main import main; main()"
        return {"all": [sys.executable, "-c", start, "run", "--params-file", str(file)]}
    start = prelude + "from ambient_gaze.ros.executables import {0}; {0}()"
    return {
        name: [sys.executable, "-c", start.format(name), "--ros-args", "--params-file", str(file)]
        for name in plan.nodes
    }


@contextlib.contextmanager
def running(commands):
    """Yields the listener, the processes and the time from their start to the first gaze point."""
    with NodeGroup() as group, contextlib.ExitStack() as stack:
        listener = group.add(Listener)
        group.start()
        started_ns, processes = time.time_ns(), {}
        for name, command in commands.items():
            process = stack.enter_context(
                psutil.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.send_signal, signal.SIGINT)
            processes[name] = process
        while not listener.arrived:
            if group.stopped.wait(0.05) or time.time_ns() - started_ns > 120e9:
                sys.exit("no gaze point arrived")
            if ended := [name for name, process in processes.items() if process.poll() is not None]:
                sys.exit(f"this ended early; run it to see why: {commands[ended[0]]}")
        yield listener, processes, (min(listener.arrived.values()) - started_ns) / 1e9


def cpu_s(processes):
    return {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}


def memory_mb(processes):
    """Resident memory, with what processes share counted once."""
    sizes = [process.memory_full_info() for process in processes.values()]
    return (sizes[0].rss if len(sizes) == 1 else sum(size.pss for size in sizes)) / 1e6


def measure(commands, seconds):
    with running(commands) as (listener, processes, start_s):
        start_cpu_s = sum(cpu_s(processes).values())
        time.sleep(WARM_UP_S)
        first, before = len(listener.sent), cpu_s(processes)
        time.sleep(seconds)
        sent, after, memory = listener.sent[first:], cpu_s(processes), memory_mb(processes)
        time.sleep(1)
        due = [stamp for stamp in sent if stamp not in listener.blinks]
        latency_ms = [(listener.arrived[stamp] - stamp) / 1e6 for stamp in due if stamp in listener.arrived]
    cpu_ms = {name: 1000 * (after[name] - before[name]) / len(sent) for name in processes}
    median_ms, worst_ms = np.percentile(latency_ms, [50, 99])
    shares = ", ".join(f"{name} {ms:.1f}" for name, ms in cpu_ms.items()) if len(cpu_ms) > 1 else ""
    return (
        f"{len(latency_ms) / len(due):.1%} | {median_ms:.1f} | {worst_ms:.1f} | {sum(cpu_ms.values()):.1f} | "
        f"{start_s:.2f} ({start_cpu_s:.2f}) | {memory:.0f} | {shares}"
    )


def soak(commands, frames):
    """Memory in one process at each tenth of a long stream, played as fast as the nodes go."""
    with running(commands) as (listener, processes, _):
        for tenth in range(1, 11):
            while len(listener.sent) < frames * tenth / 10 and processes["all"].poll() is None:
                time.sleep(0.5)
            print(f"after {len(listener.sent) / 1800:5.1f} min of stream: {memory_mb(processes):.1f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", nargs="+", default=["640x480", "1280x720", "1920x1080"])
    parser.add_argument("--processes", nargs="+", default=["one", "separate"], choices=["one", "separate"])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--method", default="fused")
    parser.add_argument("--soak-minutes", type=float, default=0, help="only follow memory, over this much stream")
    parser.add_argument("--rclpy-executor", action="store_true", help="in place of ours, to see what that saves")
    options = parser.parse_args()
    prelude = RCLPY_EXECUTOR if options.rclpy_executor else ""
    common = {"screen": str(sample.SCREEN), "labels": str(sample.LABELS), "loop": True, "method": options.method}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.soak_minutes:
            values = common | scaled_sample("640x480", folder) | {"rate": 100, "every_frame": True}
            return soak(commands(values, True, folder), options.soak_minutes * 1800)
        print(
            "| size | processes | points delivered | latency, median (ms) | 99th percentile | CPU a frame (ms) "
            "| start to first point, s (CPU s) | memory (MB) | CPU a frame by node (ms) |\n" + "|---" * 9 + "|"
        )
        for size in options.size:
            values = common | scaled_sample(size, folder)
            for layout in options.processes:
                figures = measure(commands(values, layout == "one", folder, prelude), options.seconds)
                print(f"| {size} | {layout} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
