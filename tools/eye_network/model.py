"""The eye network, and the loss that makes it a prior for personal models."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ambient_gaze.eyes.network import ANGLE_RAD, BASIS_SCALE, FACING_SCALE, LOG_DEVIATION_OFFSET

PERSONAL = 12  # basis functions an axis in which one person may differ from the rest
HIDDEN = 64


def _convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(channels, channels), _convolution(channels, channels)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(self.first(maps).relu())


class EyeModel(nn.Module):
    """One trunk reads each eye, the left one mirrored; the head's facing joins when the two meet."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.ModuleList(
            [
                _convolution(1, 24, 2, 5),
                _convolution(24, 32, 2),
                Residual(32),
                _convolution(32, 64, 2),
                Residual(64),
                _convolution(64, 64, 2),
            ]
        )
        self.eye = nn.Linear(3 * 4 * 64, 128)
        self.both = nn.Linear(2 * 128 + 2, 256)
        self.hidden = nn.Linear(256, HIDDEN)
        self.out = nn.Linear(HIDDEN, 5 + 2 * PERSONAL)

    def forward(self, crops: Tensor, facing: Tensor) -> Tensor:
        """From (n, 48, 128) standardised crops: angles (2), log deviations (2), closure, basis (2 * PERSONAL)."""
        maps = torch.stack([crops[..., :64], crops[..., 64:].flip(-1)], 1).reshape(-1, 1, 48, 64)
        maps = maps.contiguous(memory_format=torch.channels_last)
        for layer in self.trunk:
            maps = layer(maps).relu()
        eyes = self.eye(maps.permute(0, 2, 3, 1).flatten(1)).relu().reshape(len(crops), -1)
        with torch.autocast(crops.device.type, enabled=False):  # half precision is coarser than the angles sought
            return self.out(self.hidden(self.both(torch.cat([eyes.float(), FACING_SCALE * facing], 1)).relu()).tanh())


def losses(outputs: Tensor, facts: Tensor) -> dict[str, Tensor]:
    """For (people, shots, ...). One person's misses are a Gaussian process on the basis, plus each frame's noise."""
    misses = (facts[..., :2] / ANGLE_RAD - outputs[..., :2]).mT
    variances = (2 * (outputs[..., 2:4] + LOG_DEVIATION_OFFSET)).clamp(-9, 2).exp().mT
    basis = BASIS_SCALE * outputs[..., 5:].unflatten(-1, (2, PERSONAL)).transpose(1, 2)
    factor = torch.linalg.cholesky_ex(basis @ basis.mT + torch.diag_embed(variances))[0]
    whitened = torch.linalg.solve_triangular(factor, misses[..., None], upper=False)[..., 0]
    surprise = 4.5 * torch.log1p(whitened**2 / 6) + factor.diagonal(dim1=-2, dim2=-1).log()  # Student's t, 8 degrees
    is_open = (facts[..., 4] < 0.5)[:, None].expand_as(misses)
    taught = whitened * factor.diagonal(dim1=-2, dim2=-1)  # the miss that is left, knowing the shots before
    return {
        "surprise": surprise.mean(),
        "untaught": (misses.abs() * is_open).mean(),
        "closure": functional.binary_cross_entropy_with_logits(outputs[..., 4], facts[..., 4]),
        "taught": (taught.abs() * is_open)[..., 16:].mean(),
    }
