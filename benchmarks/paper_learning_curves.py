"""Draw the learning curves of `manifold` and `fused`, after the thesis's Figures 3.8 and 3.9, and print their figures.

    python benchmarks/paper_learning_curves.py DATA docs/images/paper-learning-curves.png

Each DATA/recordings/clicks-* holds video.mp4, camera.yaml, screen.yaml, labels.csv, and truth.csv with a row a click.
"""

from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

from ambient_gaze.evaluation import evaluate

VARIANTS = {
    "manifold, one cluster, raw": {"method": "manifold", "smoothing": False, "pose_clustering": False},
    "manifold, raw": {"method": "manifold", "smoothing": False},
    "manifold": {"method": "manifold"},
    "fused": {"method": "fused"},
}
FILES = {"camera_info": "camera.yaml", "screen": "screen.yaml", "labels": "labels.csv", "truth": "truth.csv"}
STRETCHES = ((21, 60), (61, 300), (301, 600))
RUNNING_CLICKS = 40


def mean_over(errors_deg, clicks):
    """At each click, the mean of the errors of the last so many that had an estimate."""
    sums, counts = (
        np.convolve(values, np.ones(clicks))[: len(errors_deg)]
        for values in (np.nan_to_num(errors_deg), np.isfinite(errors_deg))
    )
    return sums / np.where(counts > 0, counts, np.nan)


def draw(errors_deg, out):
    figure = Figure(figsize=(11, 4), layout="constrained")
    cumulative, running = figure.subplots(1, 2, sharey=True)
    for index, (variant, recordings) in enumerate(errors_deg.items()):
        clicks, colour = 1 + np.arange(recordings.shape[1]), f"C{index}"
        for axes, span in ((cumulative, len(clicks)), (running, RUNNING_CLICKS)):
            curves = np.array([mean_over(errors, span) for errors in recordings])
            axes.plot(clicks, curves.mean(0), color=colour, label=variant)
            if axes is cumulative:
                axes.plot(clicks, curves.T, color=colour, linewidth=0.6, alpha=0.45)
            axes.set(xlabel="clicks", xlim=(0, len(clicks)), ylim=(0, 9))
            axes.grid(True, alpha=0.3)
    cumulative.set(title="Mean of all clicks so far (thin: each person)", ylabel="error (°)")
    running.set(title=f"Mean of the last {RUNNING_CLICKS} clicks")
    running.legend(loc="upper right", ncols=2)
    figure.savefig(out, dpi=100)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def main(data, out):
    videos = sorted(data.glob("recordings/clicks-*/video.mp4"))
    evaluation = evaluate(videos, VARIANTS, jobs=1, **{setting: f"{{dir}}/{name}" for setting, name in FILES.items()})
    if evaluation.failures:
        raise click.ClickException("; ".join(evaluation.failures.values()))
    errors_deg = {
        variant: np.array([run.samples["error_deg"] for run in evaluation.runs if run.variant == variant])
        for variant in VARIANTS
    }
    draw(errors_deg, out)
    print("| | " + " | ".join(f"clicks {first}-{last}" for first, last in STRETCHES) + " | no estimate |")
    print("|---" * (len(STRETCHES) + 2) + "|")
    for variant, errors in errors_deg.items():
        cells = [f"{np.nanmean(errors[:, first - 1 : last]):.2f}°" for first, last in STRETCHES]
        print(f"| {variant} | {' | '.join(cells)} | {np.isnan(errors).mean():.1%} |")


if __name__ == "__main__":
    main()
