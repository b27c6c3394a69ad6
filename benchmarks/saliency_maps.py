"""Compare our GBVS with Harel's, and our maps with fixations on photographs.

python benchmarks/saliency_maps.py DATA    # DATA/saliency holds gbvs/{pictures,maps} and osie/
"""

from collections import defaultdict
from pathlib import Path

import click
import cv2
import numpy as np
from saliency_scores import describe, scores
from scipy.io import loadmat

from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.saliency.gbvs import Gbvs, master_map
from ambient_gaze.saliency.mixing import sharp_map, thesis_channels, thesis_map
from ambient_gaze.saliency.settings import SaliencySettings
from ambient_gaze.saliency.stage import SaliencyStage


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def compare_with_harel(folder):
    found = defaultdict(list)
    for path in sorted((folder / "maps").glob("*.mat")):
        name, _, used = path.stem.partition("_")
        picture = folder / "pictures" / f"{name.replace('sample', '').replace('seq', 'seq/')}.jpg"
        gbvs = Gbvs(cv2.imread(str(picture)))
        channels = gbvs.static_channels()
        if used:
            previous = picture.with_stem(f"{int(picture.stem) - 1:03}")
            if not previous.exists():  # the first frame has no flicker or motion to compare
                continue
            channels |= gbvs.dynamic_channels(Gbvs(cv2.imread(str(previous))))
        reference = loadmat(path, simplify_cells=True)
        kinds = [kind.replace("dklcolor", "colour") for kind in np.atleast_1d(reference["types"])]
        ours = master_map(channels[kind] for kind in kinds)
        found["map of " + ", ".join(kinds)].append(correlation(ours, reference["master_map"]))
        for kind, values in zip(kinds, reference["top"], strict=True) if "colour" in kinds else ():
            found[f"channel {kind}"].append(correlation(channels[kind], values))
    for name, values in sorted(found.items()):
        print(f"{name:58} mean {np.mean(values):.2f}  least {min(values):.2f}  ({len(values)} pictures)")


def compare_with_fixations(folder):
    table = np.genfromtxt(folder / "fixations.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    stage, found = SaliencyStage(SaliencySettings()), defaultdict(list)
    for number, name in enumerate(np.unique(table["image"])):
        image, fixations = cv2.imread(str(folder / name)), table[table["image"] == name]
        stage.process(ScreenImage(number * 10**10, image))
        points = np.column_stack([fixations["x"], fixations["y"]]) / image.shape[1::-1]
        maps = thesis_channels(stage.analysis)[0], thesis_map(stage.analysis), sharp_map(stage.analysis)
        for model, values in zip(("GBVS", "thesis", "sharp"), maps, strict=True):
            found[model].append(scores(np.broadcast_to(values, (len(points), *values.shape)), points))
    for model, rows in found.items():
        print(f"OSIE, {model:8}{describe(np.vstack(rows))}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data):
    cv2.setNumThreads(1)
    compare_with_harel(data / "saliency" / "gbvs")
    compare_with_fixations(data / "saliency" / "osie")


if __name__ == "__main__":
    main()
