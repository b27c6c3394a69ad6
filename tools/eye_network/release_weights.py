"""The network of release 0.1.0 as a start for training. It learned from 26,000 rendered heads on a GPU."""

import subprocess

import torch
from ai_edge_litert import schema_py_generated as schema
from torch import Tensor, nn

from tools.eye_network.model import EyeModel

RELEASED_FILE = "7a01718:src/ambient_gaze/eyes/eye_network.tflite"
_CLOSURE_OUTPUT = 4  # it had one closure for both eyes


def released_model(eyes: Tensor) -> EyeModel:
    """`eyes` are a few hundred standardised pairs. The layers that tell each eye's state are new, and stay random."""
    content = subprocess.run(["git", "show", RELEASED_FILE], check=True, capture_output=True).stdout
    file, model = schema.ModelT.InitFromPackedBuf(content, 0), EyeModel()
    halves = (each for each in file.subgraphs[0].tensors if each.type == schema.TensorType.FLOAT16)
    stored = (torch.tensor(file.buffers[each.buffer].data.view("f2").reshape(each.shape)).float() for each in halves)
    for name, parameter in model.named_parameters():
        if name.startswith(("lids.", "state.")) or name.endswith(".1.weight"):  # the norms' gains are in the kernels
            continue
        value = next(stored)
        if name.startswith("out."):
            value = torch.cat([value[:_CLOSURE_OUTPUT], value[_CLOSURE_OUTPUT + 1 :]])
        parameter.data = value.movedim(-1, 1) if value.ndim == 4 else value
    model.state.bias.data.fill_(-3.0)  # open and readable

    norms = [each for each in model.modules() if isinstance(each, nn.BatchNorm2d)]
    hooks = [norm.register_forward_pre_hook(_undo_norm) for norm in norms]
    with torch.no_grad():
        model(eyes, torch.zeros(len(eyes), 2))
    for hook in hooks:
        hook.remove()
    return model


def _undo_norm(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    """Sets a batch norm so that it only adds the stored bias."""
    variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
    norm.weight.data, norm.bias.data = (variance + norm.eps).sqrt(), norm.bias.data + mean
