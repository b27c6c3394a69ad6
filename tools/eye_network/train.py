"""Make people and train the eye network on them: `python -m tools.eye_network.train WEIGHTS.npz`."""

import argparse
import math
import multiprocessing
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR
from tqdm import tqdm, trange

from tools.eye_network.augment import augment
from tools.eye_network.model import ANGLE_RAD, EyeModel, losses
from tools.eye_network.painted.people import painted_person
from tools.eye_network.release_weights import released_model
from tools.eye_network.rendered import RenderedPeople
from tools.eye_network.samples import FACING, Person
from tools.heads.anny import HeadMesh

LOSS_WEIGHTS = {"surprise": 1.0, "untaught": 2.0, "closure": 3.0, "unreadable": 1.0}
PAINTED_A_STEP, RENDERED_A_STEP = 5, 3
LEARNING_RATE = 6e-4  # chosen with the mix above from five trials, by the error on real people
People = tuple[Tensor, Tensor]  # crops and facts, with a leading axis for the person
_rendered_people = cache(RenderedPeople)


def rendered_person(seed: int) -> Person:
    return _rendered_people().person(seed)


def make(person: Callable[[int], Person], count: int) -> People:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = os.environ["LP_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool(initializer=cv2.setNumThreads, initargs=[1]) as pool:
        crops, facts = zip(*tqdm(pool.imap(person, range(count), chunksize=16), person.__name__, count), strict=True)
    return torch.from_numpy(np.stack(crops)), torch.from_numpy(np.stack(facts))


def train(model: EyeModel, painted: People, rendered: People, steps: int) -> None:
    """Muon, which needs far fewer steps than AdamW, moves the inner layers. It takes each kernel as a matrix."""
    model.to(memory_format=torch.channels_last)
    inner = [weight for weight in model.parameters() if weight.ndim > 1 and min(weight.shape[:2]) >= 24]
    inner = [weight for weight in inner if weight is not model.out.weight]
    others = [weight for weight in model.parameters() if not any(weight is each for each in inner)]
    matrices = [_as_matrix(weight.data) for weight in inner]
    optimisers = [
        torch.optim.Muon(matrices, LEARNING_RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, LEARNING_RATE, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]
    schedules = [LambdaLR(each, lambda step: min((step + 1) / 100, 1 - step / steps)) for each in optimisers]
    progress, miss_deg = trange(steps, desc="training", mininterval=30), 0.0
    for _ in progress:
        drawn = zip(_draw(painted, PAINTED_A_STEP), _draw(rendered, RENDERED_A_STEP), strict=True)
        eyes, facts, is_covered = augment(*(torch.cat(part) for part in drawn))
        with torch.autocast("cpu", torch.bfloat16):
            outputs = model(eyes.flatten(0, 1), facts[..., FACING].flatten(0, 1))
        parts = losses(*(output.unflatten(0, facts.shape[:2]) for output in outputs), facts, is_covered)
        model.zero_grad()
        sum(LOSS_WEIGHTS[name] * part for name, part in parts.items()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        for matrix, weight in zip(matrices, inner, strict=True):
            matrix.grad = _as_matrix(weight.grad)
        for each in (*optimisers, *schedules):
            each.step()
        miss_deg += 0.005 * (math.degrees(parts["untaught"].item() * ANGLE_RAD) - miss_deg)
        progress.set_postfix(miss_deg=miss_deg, refresh=False)


def _as_matrix(weight: Tensor) -> Tensor:
    """A view with a row for each output, of a weight whose channels are last in memory."""
    return weight.movedim(1, -1).view(len(weight), -1)


def _draw(people: People, count: int) -> People:
    chosen = torch.randint(len(people[0]), (count,))
    return people[0][chosen], people[1][chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--painted", type=int, default=16_000, help="how many people are painted")
    parser.add_argument("--rendered", type=int, default=3_000, help="how many are rendered from the mesh")
    parser.add_argument("--steps", type=int, default=3_000)
    arguments = parser.parse_args()
    HeadMesh.load()  # downloads the mesh once, and not in every worker
    painted, rendered = make(painted_person, arguments.painted), make(rendered_person, arguments.rendered)
    torch.manual_seed(0)
    model = released_model(augment(*_draw(rendered, 32))[0].flatten(0, 1))
    train(model, painted, rendered, arguments.steps)
    np.savez(arguments.weights, **{name: value.numpy() for name, value in model.state_dict().items()})


if __name__ == "__main__":
    main()
