"""Render people and train the eye network on them: `python -m tools.eye_network.train WEIGHTS.npz`."""

import argparse
import math
import multiprocessing
import os
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import GREY_DEVIATION, MEAN_GREY
from tools.eye_network.model import ANGLE_RAD, EyeModel, losses
from tools.eye_network.samples import Sampler
from tools.heads.anny import HeadMesh

WEIGHTS = {"surprise": 1.0, "untaught": 2.0, "closure": 3.0, "taught": 0.0}
_sampler = cache(Sampler)


def _person(seed: int) -> tuple[Array, Array]:
    cv2.setNumThreads(1)
    return _sampler().person(seed)


def render(people: int, device: str) -> tuple[Tensor, Tensor]:
    HeadMesh.load()  # download once, not in every worker
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        crops, facts = zip(*pool.imap(_person, range(people), chunksize=16), strict=True)
    return torch.from_numpy(np.stack(crops)).to(device), torch.from_numpy(np.stack(facts)).to(device)


def augment(crops: Tensor, facts: Tensor) -> tuple[Tensor, Tensor]:
    """Mirror half the people; give each a tone curve, uneven light and marks of their own; add a little noise."""
    people, device = len(crops), crops.device

    def field(rows: int, columns: int) -> Tensor:
        coarse = torch.randn(people, 1, rows, columns, device=device)
        return functional.interpolate(coarse, (48, 128), mode="bicubic") * torch.rand(people, 1, 1, 1, device=device)

    mirrored = torch.rand(people, 1, 1, device=device) < 0.5
    facts = torch.where(
        mirrored & (torch.arange(5, device=device) % 2 == 0) & (torch.arange(5, device=device) < 4), -facts, facts
    )
    grey = torch.where(mirrored[..., None], crops.flip(-1), crops).float() / 255 + 0.01
    grey = grey ** (0.25 * torch.randn(people, 1, 1, 1, device=device)).exp()
    grey = grey * (0.25 * field(3, 8) + 0.12 * field(8, 14) + 0.08 * field(20, 24)).exp()
    eyes = grey.unflatten(-1, (2, 64))
    deviation, mean = torch.std_mean(eyes, (2, 4), keepdim=True)
    grey = ((eyes - mean) / (deviation + 1e-3)).flatten(-2)
    grey = grey + 0.05 * torch.rand(people, 1, 1, 1, device=device) * torch.randn_like(grey)
    return grey.clamp(-MEAN_GREY / GREY_DEVIATION, (255 - MEAN_GREY) / GREY_DEVIATION), facts


def train(crops: Tensor, facts: Tensor, steps: int, people_a_step: int) -> EyeModel:
    model = EyeModel().to(crops.device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.03, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps, pct_start=0.05, cycle_momentum=False)

    @torch.compile(disable=not crops.is_cuda, mode="reduce-overhead")
    def forward(crops: Tensor, facts: Tensor) -> tuple[Tensor, Tensor]:
        grey, facts = augment(crops, facts)
        with torch.autocast(crops.device.type, torch.bfloat16):
            return model(grey.flatten(0, 1), facts[..., 2:4].flatten(0, 1)).unflatten(0, facts.shape[:2]), facts

    for step in range(steps):
        chosen = torch.randint(len(crops), (people_a_step,), device=crops.device)
        parts = losses(*forward(crops[chosen], facts[chosen]))
        optimiser.zero_grad()
        sum(WEIGHTS[name] * part for name, part in parts.items()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        if step % max(steps // 20, 1) == 0 or step == steps - 1:
            misses = (f"{name} {math.degrees(parts[name].item() * ANGLE_RAD):.2f}°" for name in ("untaught", "taught"))
            print(time.strftime("%X"), step, f"{parts['surprise'].item():.3f}", *misses, flush=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--people", type=int, default=26_000)
    parser.add_argument("--steps", type=int, default=41_000)
    parser.add_argument("--people-a-step", type=int, default=80)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    crops, facts = render(arguments.people, "cuda" if torch.cuda.is_available() else "cpu")
    print(time.strftime("%X"), "rendered", flush=True)
    model = train(crops, facts, arguments.steps, arguments.people_a_step)
    np.savez(arguments.weights, **{name: value.cpu().numpy() for name, value in model.state_dict().items()})


if __name__ == "__main__":
    main()
