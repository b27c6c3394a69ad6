"""Our version of the thesis's Table 2.1, for docs/head-tracking.md: python benchmarks/head_accuracy.py DATA

Errors are over every head-* recording, less each recording's neutral pose and scale, which one camera cannot see.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ambient_gaze.files.camera_info import read_camera
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import yaw_pitch_roll_deg
from ambient_gaze.head.face_model import FaceModel
from ambient_gaze.head.head_model import shipped_model
from ambient_gaze.head.particle.method import ParticleMethod
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker

GENERIC_PARAMETERS = 20
CHI2_95 = 12.59  # in six dimensions


def generic_tracker():
    """The thesis's baseline: one PCA of the same faces, all of whose parameters the particles carry."""
    model = shipped_model()
    core_m = model.features.core_m
    # The parameters are uncorrelated standard scores, so the core's slices have the covariance of the faces.
    _, deviations_m, directions = np.linalg.svd(core_m.reshape(-1, core_m[0, 0].size)[1:], full_matrices=False)
    basis_m = (deviations_m[:, None] * directions)[:GENERIC_PARAMETERS].reshape(-1, *core_m.shape[2:])
    generic = FaceModel(np.concatenate([core_m[0, :1], basis_m])[None])
    settings = HeadSettings(bundle_adjustment=False)
    return HeadTracker(settings, method=ParticleMethod(generic, model.surface, settings, live=False))


TRACKERS = {
    "`particle`, generic PCA model": generic_tracker,
    "`particle`, no bundle adjustment": lambda: HeadTracker(
        HeadSettings(head_method="particle", bundle_adjustment=False)
    ),
    "`particle`": lambda: HeadTracker(HeadSettings(head_method="particle")),
    "`landmarks`, no bundle adjustment": lambda: HeadTracker(HeadSettings(bundle_adjustment=False)),
    "`landmarks`": lambda: HeadTracker(HeadSettings()),
}


def measure(tracker, folder):
    """Absolute errors (frames, 6) in mm and degrees, and whether each true pose is inside the 95% region."""
    camera = read_camera(folder / "camera.yaml")
    heads = [tracker.track(Frame(p.stamp_ns, p.image, camera)) for p in open_pictures(folder / "video.mp4")]
    truth = np.array([row for row in np.loadtxt(folder / "truth.csv", delimiter=",", skiprows=1) if heads[int(row[0])]])
    heads = [heads[int(frame)] for frame in truth[:, 0]]
    found, true = Rotation.from_matrix([head.pose.rotation for head in heads]), Rotation.from_quat(truth[:, 4:])
    positions_m, true_m = np.array([head.pose.position_m for head in heads]), truth[:, 1:4]

    misses = np.c_[positions_m - true_m, (found * true.inv()).as_rotvec()]
    squares = (misses * np.linalg.solve([head.covariance for head in heads], misses[..., None])[..., 0]).sum(1)
    angles_deg, true_deg = (
        np.array([yaw_pitch_roll_deg(matrix) for matrix in turns.as_matrix()])
        for turns in (found * (found.inv() * true).mean(), true)
    )
    shifts_mm = 1000 * (positions_m / np.mean(positions_m[:, 2] / true_m[:, 2]) - true_m)
    return np.abs(np.c_[shifts_mm, angles_deg - true_deg]), squares < CHI2_95


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    folders = sorted(parser.parse_args().data.glob("recordings/head-*"))
    cv2.setNumThreads(1)
    print("| tracker | x, mm | y, mm | z, mm | yaw, ° | pitch, ° | roll, ° | inside the 95% region |")
    for name, make in TRACKERS.items():
        errors, inside = map(np.concatenate, zip(*(measure(make(), folder) for folder in folders), strict=True))
        cells = [f"{mean:.2f} ({deviation:.2f})" for mean, deviation in zip(errors.mean(0), errors.std(0), strict=True)]
        print("|", " | ".join([name, *cells, f"{inside.mean():.0%}"]), "|", flush=True)


if __name__ == "__main__":
    main()
