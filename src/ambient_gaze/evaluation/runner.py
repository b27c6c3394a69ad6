"""Running every variant over one recording, in one pass."""

import logging
import threading
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ambient_gaze.arrays import Array
from ambient_gaze.attention.regions import Rectangle
from ambient_gaze.datatypes.label import Label
from ambient_gaze.errors import AmbientGazeError, InputError
from ambient_gaze.evaluation.plan import Job
from ambient_gaze.evaluation.results import Outcome, Run
from ambient_gaze.evaluation.scoring import head_errors, score_gaze, summarise, true_points
from ambient_gaze.files.recording import Moment, Recording
from ambient_gaze.files.track_table import NUMBER_COLUMNS, TEXT_COLUMNS
from ambient_gaze.files.tracking import RowMaker, cropped, log_labels
from ambient_gaze.files.truth import read_truth
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.labels.fates import fault_of
from ambient_gaze.pipeline import CroppedFrame, GazeChain, Pipeline, PipelineSettings, Stopwatch

Watch = Callable[[Recording], Iterable[Moment]]


def run_job(job: Job, watch: Watch = iter) -> Outcome:
    """Never raises for a bad recording, so that the others can finish."""
    with _notes() as notes, threadpool_limits(1):  # threads would change the order of sums, and so the last digits
        try:
            return Outcome(job, _run(job, watch), notes)
        except (AmbientGazeError, OSError) as error:
            return Outcome(job, [], notes, str(error))
        except Exception as error:
            logging.getLogger(__name__).debug("%s failed", job.name, exc_info=True)
            return Outcome(job, [], notes, f"{type(error).__name__}: {error}")


class _Variant:
    """One variant's chain after the eye crops, and what it has given."""

    def __init__(self, name: str, chain: GazeChain) -> None:
        self.name, self.chain = name, chain
        self.maker = RowMaker(chain)
        self.numbers, self.learned = array("d"), array("l")
        self.texts: list[tuple[str, str]] = []

    def process(self, moment: Moment, frame: CroppedFrame) -> None:
        self.learned.append(self.chain.stage.labels_learned)
        row = self.maker.row(moment, frame)
        self.numbers.extend(row.numbers)
        self.texts.append(row.texts)

    def rectangles(self) -> dict[str, Rectangle]:
        regions = self.chain.attention.scene.regions if self.chain.attention else {}
        return {name: region for name, region in regions.items() if isinstance(region, Rectangle)}


class _Tracking:
    """One head tracker, and the variants that share it."""

    def __init__(self, variants: dict[str, PipelineSettings], recording: Recording) -> None:
        first, *others = variants.values()
        if first.profile and not Path(first.profile).exists():
            raise InputError(f"{first.profile} does not exist; `evaluate` only reads profiles, and `track` writes them")
        screen, mirrored = recording.screen, recording.mirrored
        self.pipeline = Pipeline(first, screen, mirrored, saves=False, attends=True)
        chains = [self.pipeline.chain]
        chains += [GazeChain(settings, screen, mirrored, saves=False, attends=True) for settings in others]
        self.variants = [_Variant(name, chain) for name, chain in zip(variants, chains, strict=True)]

    def process(self, moment: Moment) -> None:
        frame = cropped(moment, self.pipeline)
        for variant in self.variants:
            variant.process(moment, frame)


def _run(job: Job, watch: Watch) -> list[Run]:
    recording = Recording(job.path, job.inputs)
    truth = read_truth(job.inputs.truth, recording)  # read now so that a fault shows at once; no stage sees it
    trackings = [_Tracking(variants, recording) for variants in _by_tracker(job.variants)]
    stamps, stopwatch = array("q"), Stopwatch("reading")
    labels: list[tuple[int, Label]] = []
    for moment in _timed(watch(recording), stopwatch):
        stamps.append(moment.stamp_ns)
        labels += [(moment.index, label) for label in moment.labels if not fault_of(label, recording.screen)]
        for tracking in trackings:
            tracking.process(moment)
    stamps_ns = np.array(stamps)
    per_frame = {kind: series.per_frame(stamps_ns) for kind, series in truth.items()}
    stages = [variant.chain.stage for tracking in trackings for variant in tracking.variants]
    for stage in stages:
        stage.end_input()
        log_labels(stage.label_report(whole_run=True, after_the_end=recording.labels_after_the_end))
    labels = [(index, stages[0].on_camera_clock(label, stamps[index])) for index, label in labels]
    points, runs = true_points(per_frame, labels, stamps_ns), {}
    for tracking in trackings:
        for variant in tracking.variants:
            variant.maker.finish()
            frames = frame_columns(variant.numbers, variant.texts)
            screen, pose = recording.screen, variant.chain.stage.screen_pose()
            samples = score_gaze(frames, points, screen, pose)
            samples["labels_learned"] = np.array(variant.learned)[samples["frame"]]
            summary = summarise(frames, samples, screen, pose) | head_errors(frames, per_frame.get("head"))
            summary |= {
                "damaged_frames": recording.damaged_frames,
                "labels_learned": variant.chain.stage.labels_learned,
            }
            spent_s = stopwatch.cpu_s | tracking.pipeline.stopwatch.cpu_s | variant.chain.stopwatch.cpu_s
            runs[variant.name] = Run(
                recording=job.name,
                variant=variant.name,
                summary={"scored_on": points.source, **summary},
                frames=frames,
                samples=samples,
                events=variant.maker.events,
                cpu_ms={stage: 1000 * seconds / len(stamps) for stage, seconds in spent_s.items()},
                screen=screen,
                rectangles=variant.rectangles(),
                labels_px=np.array([label.point for _, label in labels if len(label.point) == 2]).reshape(-1, 2),
            )
    return [runs[name] for name in job.variants]


def frame_columns(numbers: "array[float]", texts: list[tuple[str, str]]) -> dict[str, Array]:
    columns = dict(zip(NUMBER_COLUMNS, np.asarray(numbers).reshape(-1, len(NUMBER_COLUMNS)).T, strict=True))
    whole = {name: columns[name].astype(int) for name in ("frame", "face", "blink")}
    words = np.array(texts, object).reshape(-1, len(TEXT_COLUMNS))
    return columns | whole | dict(zip(TEXT_COLUMNS, words.T, strict=True))


def _by_tracker(variants: dict[str, PipelineSettings]) -> list[dict[str, PipelineSettings]]:
    groups: dict[tuple[object, ...], dict[str, PipelineSettings]] = {}
    for name, settings in variants.items():
        key = tuple(getattr(settings, field) for field in (*HeadSettings.model_fields, "profile", "freeze"))
        groups.setdefault(key, {})[name] = settings
    return list(groups.values())


def _timed(moments: Iterable[Moment], stopwatch: Stopwatch) -> Iterator[Moment]:
    coming = iter(moments)
    while True:
        with stopwatch.timing("reading"):
            moment = next(coming, None)
        if moment is None:
            return
        yield moment


class _Notes(logging.Handler):
    """Keeps the warnings that this thread logs, each once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.notes: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and record.getMessage() not in self.notes:
            self.notes.append(record.getMessage())


@contextmanager
def _notes() -> Iterator[list[str]]:
    logger, keeper = logging.getLogger("ambient_gaze"), _Notes()
    logger.addHandler(keeper)
    try:
        yield keeper.notes
    finally:
        logger.removeHandler(keeper)
