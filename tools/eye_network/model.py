"""The eye network, and the loss that makes it a prior for personal models."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ambient_gaze.eyes.network import ANGLE_RAD, BASIS_SCALE, FACING_SCALE, LOG_DEVIATION_OFFSET, UNREADABLE_LOGIT
from tools.eye_network.samples import CLOSURES, GAZE

PERSONAL = 12  # basis functions an axis in which one person may differ from the rest
HIDDEN = 64
MOST_READABLE_CLOSURE = 0.6
GATE_STEEPNESS = 3.0


def _convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(channels, channels), _convolution(channels, channels)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(self.first(maps).relu())


class EyeModel(nn.Module):
    """One trunk reads each eye, the left one mirrored; an unreadable eye is left out where the two meet."""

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
        self.lids, self.state = nn.Linear(128, 48), nn.Linear(48, 2)
        self.both = nn.Linear(2 * 128 + 2, 256)
        self.hidden = nn.Linear(256, HIDDEN)
        self.out = nn.Linear(HIDDEN, 4 + 2 * PERSONAL)

    def forward(self, eyes: Tensor, facing: Tensor) -> tuple[Tensor, Tensor]:
        """From standardised eyes (n, 2, 48, 64) and the head's facing (n, 2).

        The first result has angles (2), log deviations (2) and the basis (2 * PERSONAL). The second (n, 2, 2) has,
        for each eye, the logits of its closure and of its being unreadable.
        """
        maps = torch.stack([eyes[:, 0], eyes[:, 1].flip(-1)], 1).reshape(-1, 1, *eyes.shape[2:])
        maps = maps.contiguous(memory_format=torch.channels_last)
        for layer in self.trunk:
            maps = layer(maps).relu_()
        each = self.eye(maps.permute(0, 2, 3, 1).flatten(1)).relu().unflatten(0, (-1, 2)).float()
        with torch.autocast("cpu", enabled=False):  # half precision is coarser than the angles sought
            states = self.state(self.lids(each).relu())
            is_read = (GATE_STEEPNESS * (UNREADABLE_LOGIT - states[..., 1:].detach())).sigmoid()
            joined = torch.cat([(each * is_read).flatten(1), FACING_SCALE * facing], 1)
            return self.out(self.hidden(self.both(joined).relu()).tanh()), states


def losses(gaze: Tensor, states: Tensor, facts: Tensor, is_covered: Tensor) -> dict[str, Tensor]:
    """For (people, shots, ...). One person's misses are a Gaussian process on the basis, plus each frame's noise."""
    misses = (facts[..., GAZE] / ANGLE_RAD - gaze[..., :2]).mT
    variances = (2 * (gaze[..., 2:4] + LOG_DEVIATION_OFFSET)).clamp(-9, 2).exp().mT
    basis = BASIS_SCALE * gaze[..., 4:].unflatten(-1, (2, PERSONAL)).transpose(1, 2)
    factor = torch.linalg.cholesky_ex(basis @ basis.mT + torch.diag_embed(variances))[0]
    whitened = torch.linalg.solve_triangular(factor, misses[..., None], upper=False)[..., 0]
    surprise = 4.5 * torch.log1p(whitened**2 / 6) + factor.diagonal(dim1=-2, dim2=-1).log()  # Student's t, 8 degrees
    is_unreadable = is_covered | (facts[..., CLOSURES] > MOST_READABLE_CLOSURE)
    return {
        "surprise": surprise.mean(),
        "untaught": (misses.abs() * ~is_unreadable.all(-1)[:, None]).mean(),
        "closure": functional.binary_cross_entropy_with_logits(states[..., 0], facts[..., CLOSURES]),
        "unreadable": functional.binary_cross_entropy_with_logits(states[..., 1], is_unreadable.float()),
    }
