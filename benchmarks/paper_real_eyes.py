"""Check eye image synthesis on real eyes: eight cameras around a still head, 160 gaze targets.

    python benchmarks/paper_real_eyes.py DATA    # DATA/eyes/*.npz hold eyes[160, 8, 2, 36, 60] and targets[160, 2]

The files give no camera poses. So nothing is rectified, and each flow's direction comes from the cameras' layout as the
pictures show it: 2 4 3 along the top, 0 and 1 at the sides, 7 5 6 along the bottom.
"""

from pathlib import Path

import click
import numpy as np

from ambient_gaze.eyes.alignment import standardised
from ambient_gaze.gaze.synthesis.anchors import Anchor
from ambient_gaze.gaze.synthesis.flow import estimate_flow
from ambient_gaze.gaze.synthesis.rectification import without_lighting
from ambient_gaze.gaze.synthesis.warping import synthesise

SIDEWAYS, UPWARD = np.array([1.0, 0.0]), np.array([0.0, 1.0])
# The default camera, the reference camera, the flow's direction, the tested camera, and how far along it stands (λ).
TRIALS = {
    "the reference's camera, to the side": [(a, b, SIDEWAYS, b, 1.0) for a, b in ((5, 6), (5, 7), (4, 2), (4, 3))],
    "the reference's camera, above or below": [(a, b, UPWARD, b, 1.0) for a, b in ((0, 7), (1, 6), (0, 2), (1, 3))],
    "an unseen camera, halfway": [(a, b, SIDEWAYS, c, 0.5) for a, b, c in ((7, 6, 5), (6, 7, 5), (2, 3, 4), (3, 2, 4))],
}
TRAINING_TARGETS = 33


def spread_out(targets):
    """The middle target, and then each time the one furthest from those chosen."""
    chosen = [np.linalg.norm(targets - targets.mean(0), axis=1).argmin()]
    while len(chosen) < TRAINING_TARGETS:
        chosen.append(np.linalg.norm(targets[:, None] - targets[chosen], axis=2).min(1).argmax())
    return np.array(chosen)


def trial(eyes, targets, default, reference, direction, tested, share):
    """Image correlation and gaze error for the default camera's images, the synthesised ones, and the real ones."""
    training = spread_out(targets)
    testing = np.setdiff1d(np.arange(len(targets)), training)
    original, real = (eyes[training, camera].swapaxes(0, 1) for camera in (default, tested))
    flows = [estimate_flow(*eyes[training[0], [default, reference], eye], direction) for eye in range(2)]
    made = np.array([synthesise(original[eye], share * flows[eye].misaligned_field_px) for eye in range(2)])
    figures = []
    for images in (original, made, real):
        anchor = Anchor.of(without_lighting(images))
        weights = [anchor.weights(pair)[0] for pair in eyes[testing, tested]]
        error = np.linalg.norm(weights @ targets[training] - targets[testing], axis=1).mean()
        figures.append([(standardised(images) * standardised(real))[:, 1:].sum(-1).mean(), error])
    return np.array(figures)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data):
    people = [dict(np.load(path)) for path in sorted(data.glob("eyes/*.npz"))]
    if not people:
        raise click.UsageError(f"{data}/eyes holds no .npz file")
    print("| tested on | correlation: unwarped | synthesised | gaze error: unwarped | synthesised | real images |")
    print("|---|---|---|---|---|---|")
    for name, cases in TRIALS.items():
        runs = [trial(each["eyes"].astype(np.float32), each["targets"], *case) for each in people for case in cases]
        correlations, errors = np.mean(runs, axis=0).T
        cells = [f"{value:.2f}" for value in correlations[:2]] + [f"{value:.0f}" for value in errors]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
