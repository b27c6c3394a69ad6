"""The samples as a profile keeps them. Whatever the network says is read again from the crops."""

from collections.abc import Mapping

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, Eyes
from ambient_gaze.gaze.fused.features import describe_sample
from ambient_gaze.gaze.fused.one_eye import SAMPLES_TO_TRY, Reader
from ambient_gaze.gaze.fused.table import Table, stack
from ambient_gaze.gaze.learner import stored
from ambient_gaze.geometry.pose import Pose

_SHAPES: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(["on_screen", "watched", "weight", "stray_share", "since_rad2", "move_rad2", "label_reach"], ()),
    **dict.fromkeys(["label_rad2", "pull_rad"], (2,)),
    **dict.fromkeys(["position_m", "screen_m", "target_m"], (3,)),
    **{"rotation": (3, 3), "image": (EYE_HEIGHT_PX, 2 * EYE_WIDTH_PX)},
}


def state_of(samples: Table) -> dict[str, Array]:
    return {f"samples/{name}": samples[name] for name in _SHAPES if samples}


def restored_samples(state: Mapping[str, Array], read: Reader) -> Table:
    count = len(state.get("samples/weight", ()))
    if not count:
        return {}
    samples = {name: stored(state, f"samples/{name}", count, *shape) for name, shape in _SHAPES.items()}
    seen = zip(samples["image"].astype(np.uint8), samples["rotation"], samples["position_m"], strict=True)
    crops = [Eyes(0, image, Pose(*pose)) for image, *pose in seen]
    described = stack([describe_sample(eyes, read, index < SAMPLES_TO_TRY) for index, eyes in enumerate(crops)])
    return samples | described | {"is_of_this_run": np.zeros(count, bool)}
