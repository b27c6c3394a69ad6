"""Changes that are made anew each time a person is shown to the network."""

import torch
from torch import Tensor
from torch.nn import functional

from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, GREY_DEVIATION, MEAN_GREY, PIXEL_M
from tools.eye_network.samples import CLOSURES, FACING

COVERED_SHARE, BOTH_COVERED_SHARE = 0.07, 0.4  # of all shots, and of those
BLURRED_SHARE, MASKED_SHARE = 0.05, 0.04
# Further deviations between people: of the tracked pitch, the crop's height and the lids' curve. Without them the
# network trusts these more than real faces bear out.
PITCH_RAD, HEIGHT_MM, BEND_MM = 0.11, 0.7, 0.25
_RIGHT_MM = (torch.arange(EYE_WIDTH_PX) - (EYE_WIDTH_PX - 1) / 2) * PIXEL_M * 1000
_DOWN_MM = (torch.arange(EYE_HEIGHT_PX)[:, None] - (EYE_HEIGHT_PX - 1) / 2) * PIXEL_M * 1000


def augment(crops: Tensor, facts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Standardised eyes (people, shots, 2, 48, 64), their facts, and which of them (people, shots, 2) are covered."""
    people, shots = facts.shape[:2]
    crops = _bent(crops)
    is_mirrored = torch.rand(people, 1, 1) < 0.5
    crops = torch.where(is_mirrored[..., None], crops.flip(-1), crops)
    facts = torch.where(is_mirrored, facts[..., [0, 1, 2, 3, 5, 4]] * torch.tensor([-1, 1, -1, 1, 1, 1]), facts)
    eyes = torch.stack(crops.chunk(2, -1), 2) / 255 + 0.01

    # Each person gets a tone curve, uneven light and marks of their own, and the light drifts from shot to shot.
    marks = sum(most * _blotches(people, *cells) for most, cells in ((0.25, (3, 4)), (0.12, (8, 7)), (0.08, (20, 12))))
    drift = 0.12 * _blotches(people * shots, 2, 3).unflatten(0, (people, shots))
    gamma = (0.25 * torch.randn(people, 1, 1, 1, 1)).exp()
    eyes = (gamma * eyes.log() + marks[:, None] + drift + _side_light(people, shots)).exp()
    facts[..., FACING][..., 1] += PITCH_RAD * torch.randn(people, 1)

    is_blurred, is_masked, has_cover = (
        torch.rand(people, shots) < share for share in (BLURRED_SHARE, MASKED_SHARE, COVERED_SHARE)
    )
    eyes[is_blurred] = _blurred(eyes[is_blurred])
    eyes[is_masked] = _masked(eyes[is_masked])
    is_covered = functional.one_hot(torch.randint(2, (people, shots)), 2).bool()
    is_covered = has_cover[..., None] & (is_covered | (torch.rand(people, shots, 1) < BOTH_COVERED_SHARE))
    eyes[is_covered] = _covered(eyes[is_covered])
    facts[..., CLOSURES] *= ~is_covered

    deviation, mean = torch.std_mean(eyes, (-2, -1), keepdim=True)
    eyes = (eyes - mean) / (deviation + 3e-3) + 0.05 * torch.rand(people, 1, 1, 1, 1) * torch.randn(eyes.shape[1:])
    return eyes.clamp(-MEAN_GREY / GREY_DEVIATION, (255 - MEAN_GREY) / GREY_DEVIATION), facts, is_covered


def _between(low: float, high: float, count: int) -> Tensor:
    return low + (high - low) * torch.rand(count, 1, 1)


def _blotches(count: int, rows: int, columns: int) -> Tensor:
    """Pairs (count, 2, 48, 64) of smooth noise, each with a deviation of its own between 0 and 1."""
    coarse = torch.randn(count, 2, rows, columns) * torch.rand(count, 1, 1, 1)
    return functional.interpolate(coarse, (EYE_HEIGHT_PX, EYE_WIDTH_PX), mode="bilinear")


def _bent(crops: Tensor) -> Tensor:
    """Both eyes of a person move and bend alike, in all of their shots."""
    people = len(crops)
    bend = functional.interpolate(torch.randn(people, 1, 5, 4), (EYE_HEIGHT_PX, EYE_WIDTH_PX), mode="bicubic")[:, 0]
    down_mm = HEIGHT_MM * torch.randn(people, 1, 1) + BEND_MM * torch.cat([bend, bend.flip(-1)], -1)
    grid = functional.affine_grid(torch.eye(2, 3).expand(people, 2, 3), list(crops.shape), align_corners=False)
    grid[..., 1] += down_mm / (EYE_HEIGHT_PX / 2 * PIXEL_M * 1000)
    return functional.grid_sample(crops.float(), grid, padding_mode="border", align_corners=False)


def _side_light(people: int, shots: int) -> Tensor:
    """Logarithms of a window's light, which falls off across the face and, more steeply, around each eyeball."""
    strength = _between(0, 1, people)[..., None, None]
    side = strength * (torch.randn(people, 1, 1, 1, 1) + 0.7 * torch.randn(people, shots, 1, 1, 1))
    on_ball = (-((_RIGHT_MM / 15) ** 4) - ((_DOWN_MM - 1) / 8) ** 4).clamp(min=-20).exp()
    return side * _RIGHT_MM * (0.008 + 0.022 * _between(0, 1, people)[..., None, None] * on_ball)


def _blurred(pairs: Tensor) -> Tensor:
    """As from three times as far: a person must read the same at any distance."""
    small = functional.interpolate(pairs, scale_factor=1 / 3, mode="bicubic", antialias=True)
    return functional.interpolate(small, pairs.shape[-2:], mode="bicubic")


def _masked(pairs: Tensor) -> Tensor:
    """The upper edge of a mask, a hand or a cup, which leaves the eyes clear."""
    count = len(pairs)
    slopes = torch.stack([-_RIGHT_MM, _RIGHT_MM])[:, None] * _between(0, 0.4, count)[:, None]
    share = (2 * (_DOWN_MM - _between(12, 18, count)[:, None] - slopes)).sigmoid()
    return pairs.lerp(_between(0.05, 1.2, count)[:, None].expand_as(pairs), share)


def _covered(eyes: Tensor) -> Tensor:
    """Dark lenses, patches, hands and hair: an oval that hides at least the opening, with marks on it."""
    count = len(eyes)
    across = (_RIGHT_MM + _between(-3, 3, count)) / _between(17, 36, count)
    down = (_DOWN_MM - _between(-1, 3, count)) / _between(8, 30, count)
    share = (_between(10, 60, count) * (1 - torch.hypot(across, down))).sigmoid()

    def sometimes(chance: float) -> Tensor:
        return torch.rand(count, 1, 1) < chance

    shading = sometimes(0.7) * _blotches(count, 3, 4)[:, 0] + sometimes(0.4) * 0.5 * _blotches(count, 9, 12)[:, 0]
    mirrored = sometimes(0.3) * _between(0, 0.5, count) * (_blotches(count, 5, 6)[:, 0] > 0.4)
    off_line = _DOWN_MM - _between(-8, 8, count) - _between(-0.8, 0.8, count) * _RIGHT_MM * sometimes(0.5)
    line = (
        sometimes(0.3) * _between(0, 0.9, count) * (-((off_line / _between(0.4, 1.5, count)) ** 2).clamp(max=20)).exp()
    )
    lightness = eyes.mean((1, 2), keepdim=True) * torch.where(
        sometimes(0.5), _between(0.02, 0.4, count), _between(0.4, 1.5, count)
    )
    cover = lightness * (0.5 * shading).exp() * (1 - line) + mirrored
    cover += sometimes(0.7) * _between(0, 0.02, count) * _blotches(count, 24, 32)[:, 0]
    return eyes.lerp(cover, share)
