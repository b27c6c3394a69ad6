"""The charts of the report, as SVG."""

import base64
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.ndimage import gaussian_filter

from ambient_gaze.arrays import Array
from ambient_gaze.evaluation.results import Run
from ambient_gaze.evaluation.scoring import stacked
from ambient_gaze.files.track_table import DIRECTION, POINT
from ambient_gaze.geometry.screen import Screen

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#777777")
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ambient_gaze",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
}
SCAN_PATH_FIXATIONS = 40
_MOST_MARKS = 300
_MEAN_OVER_DEVIATION = np.sqrt(np.pi / 2)  # of the distance, for a round Gaussian in two dimensions


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    source: str  # a data URL


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def error_charts(variants: Sequence[Sequence[Run]]) -> list[Chart]:
    """The error against what it may depend on, with a line for each variant and its recordings pooled."""
    taught = any(np.ptp(run.samples["labels_learned"]) for runs in variants for run in runs if len(run.samples["t"]))
    learning = ("labels_learned", "labels learned") if taught else ("t", "time (s)")
    charts = []
    for (name, axis), title, caption in (
        (learning, "Learning curve", "Each point is estimated before its label is learned."),
        (("gaze_sd_deg", "reported deviation (°)"), "Error against reported uncertainty", "Honest on the dashed line."),
        (("head_yaw_deg", "head yaw (°)"), "Error against head yaw", "Positive to the person's left."),
        (("head_pitch_deg", "head pitch (°)"), "Error against head pitch", "Positive downward."),
        (("head_distance_m", "distance from the camera (m)"), "Error against distance", ""),
    ):
        axes = _axes(xlabel=axis, ylabel="mean error (°)")
        for index, runs in enumerate(variants):
            x, y = (np.concatenate([run.samples[column] for run in runs]) for column in (name, "error_deg"))
            style = ("-", "--", ":", "-.")[index // len(COLOURS) % 4]
            axes.plot(*_binned(x, y, 30 if name == learning[0] else 10), "o", ls=style, ms=3, color=colour(index))
        if name == "gaze_sd_deg":
            axes.axline((0, 0), slope=_MEAN_OVER_DEVIATION, color="#999999", ls="--", lw=1)
        axes.set_ylim(bottom=0)
        axes.grid(color="#eeeeee")
        charts.append(_chart(axes, title, caption))
    return charts


def error_spread_chart(variants: Sequence[Sequence[Run]]) -> Chart:
    axes, shares = _axes(xlabel="error (°)", ylabel="points within it (%)"), np.arange(99)
    for index, runs in enumerate(variants):
        if np.isfinite(errors_deg := np.concatenate([run.samples["error_deg"] for run in runs])).any():
            axes.plot(np.nanpercentile(errors_deg, shares), shares, color=colour(index))
    axes.set(xlim=(0, None), ylim=(0, 100))
    axes.grid(color="#eeeeee")
    return _chart(axes, "Spread of the error", "Up to the 98th percentile.")


def label_map(run: Run) -> list[Chart]:
    if not (run.screen and len(run.labels_px)):
        return []
    axes = _screen_axes(run.screen)
    x, y = run.labels_px.T
    axes.scatter(x, y, s=9, color="#333333", alpha=0.6, lw=0, rasterized=len(run.labels_px) > _MOST_MARKS)
    return [_chart(axes, "Label map", f"The {len(run.labels_px)} labels on the screen.")]


def error_map(run: Run, worst_deg: float) -> list[Chart]:
    scored = np.isfinite(run.samples["error_px"])
    if not (run.screen and scored.any()):
        return []
    true_px, errors_deg = stacked(run.samples, ("true_x", "true_y"))[scored], run.samples["error_deg"][scored]
    columns, (width_px, height_px) = int(np.clip(np.sqrt(scored.sum() / 2), 3, 12)), run.screen.size_px
    x, y = (
        np.linspace(0, width_px, columns + 1),
        np.linspace(0, height_px, max(2, round(columns * height_px / width_px)) + 1),
    )
    misses_px = stacked(run.samples, POINT)[scored] - true_px
    counts = np.histogramdd(true_px, (x, y))[0].T
    counts[counts == 0] = np.nan
    means = [np.histogramdd(true_px, (x, y), weights=each)[0].T / counts for each in (errors_deg, *misses_px.T)]
    axes = _screen_axes(run.screen)
    mesh = axes.pcolormesh(x, y, means[0], cmap="YlOrRd", vmin=0, vmax=worst_deg)
    centres = (x[1:] + x[:-1]) / 2, (y[1:] + y[:-1]) / 2
    axes.quiver(*centres, means[1], means[2], angles="xy", scale_units="xy", scale=1, width=0.004, color="#222222")
    axes.figure.colorbar(mesh, axes.inset_axes((1.03, 0, 0.03, 1)), label="mean error (°)")
    return [_chart(axes, "Error map", "By true point; an arrow is the mean miss, to scale.")]


def attention_maps(run: Run) -> list[Chart]:
    """A heat map and a scan path: on the screen, or else over the directions of the ray."""
    points = _places(run, stacked(run.frames, (*POINT, *DIRECTION)))
    if not len(points := points[np.isfinite(points[:, 0])]):
        return []
    axes = _gaze_axes(run, points)
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    cell = max(right - left, bottom - top) / 96
    edges = [np.linspace(low, high, round((high - low) / cell) + 2) for low, high in ((left, right), (top, bottom))]
    heat = gaussian_filter(np.histogramdd(points, edges)[0].T, 2.0)
    axes.imshow(heat, "Blues", vmin=0, extent=(left, right, bottom, top), interpolation="bilinear", zorder=0)
    charts = [_chart(axes, "Heat map", "Where the estimated gaze spent its time.")]
    fixations = [event for event in run.events if event["kind"] == "fixation"]
    if shown := fixations[-SCAN_PATH_FIXATIONS:]:
        places = _places(run, np.array([[event[name] for name in (*POINT, *DIRECTION)] for event in shown]))
        axes = _gaze_axes(run, points)
        axes.plot(*places.T, color="#aaaaaa", lw=0.7, zorder=1)
        sizes = [70 + 200 * min(event["duration_s"], 3) for event in shown]
        axes.scatter(places[:, 0], places[:, 1], sizes, np.arange(len(shown)), cmap="cool", alpha=0.55, lw=0, zorder=2)
        for number, place in enumerate(places, len(fixations) - len(shown) + 1):
            axes.annotate(str(number), place, ha="center", va="center", size=6)
        which = f"The last {len(shown)} of {len(fixations)}" if len(shown) < len(fixations) else "The"
        caption = f"{which} fixations, in order; larger is longer."
        charts.append(_chart(axes, "Scan path", caption))
    return charts


def _places(run: Run, points_and_directions: Array) -> Array:
    x, y, dx, dy, dz = points_and_directions.T
    return np.c_[x, y] if run.screen else np.degrees(np.c_[np.arctan2(-dx, -dz), np.arcsin(np.clip(dy, -1, 1))])


def _gaze_axes(run: Run, places: Array) -> Axes:
    if run.screen is None:
        low, high = np.percentile(places, (0.5, 99.5), axis=0) + np.array([[-5], [5]])
        labels = {"xlabel": "to the person's right of the camera's axis (°)", "ylabel": "downward (°)"}
        return _axes(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal", **labels)
    axes = _screen_axes(run.screen)
    for name, region in run.rectangles.items():
        if (region.width_px, region.height_px) != (run.screen.width_px, run.screen.height_px):
            corner = region.left_px, region.top_px
            axes.add_patch(Rectangle(corner, region.width_px, region.height_px, fill=False, ec="#444444", lw=0.7))
            legible = "".join(filter(str.isprintable, name))[:24]
            axes.annotate(legible, corner, (2, -2), textcoords="offset points", va="top", size=7, in_layout=False)
    return axes


def _binned(x: Array, y: Array, most_bins: int) -> Array:
    """The means of equally many points, in the order of x."""
    pairs = np.c_[x, y][np.isfinite(x) & np.isfinite(y)]
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    groups = np.array_split(pairs, np.clip(len(pairs) // 6, 1, most_bins)) if len(pairs) else []
    return np.array([group.mean(0) for group in groups]).reshape(-1, 2).T


def _axes(**properties: Any) -> Axes:
    return Figure((4.2, 2.6)).add_axes((0.12, 0.17, 0.74, 0.79), **properties)


def _screen_axes(screen: Screen) -> Axes:
    axes = _axes(xlim=(0, screen.width_px), ylim=(screen.height_px, 0), aspect="equal", xlabel="screen (px)")
    axes.spines[:].set_visible(True)
    return axes


def _chart(axes: Axes, title: str, caption: str) -> Chart:
    svg = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its own fonts
        axes.get_figure(root=True).savefig(svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None})  # type: ignore[union-attr]
    return Chart(title, caption, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")
