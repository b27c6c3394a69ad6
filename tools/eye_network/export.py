"""Write trained weights as the LiteRT file that the package ships: `python -m tools.eye_network.export WEIGHTS.npz`."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX
from ambient_gaze.eyes.network import NETWORK_FILE, UNREADABLE_LOGIT
from tools.eye_network.model import GATE_STEEPNESS

_RELU, _NONE = schema.ActivationFunctionType.RELU, schema.ActivationFunctionType.NONE
_TYPES = {"float32": schema.TensorType.FLOAT32, "float16": schema.TensorType.FLOAT16, "int32": schema.TensorType.INT32}


def _table(name: str, /, **fields: Any) -> Any:
    table = getattr(schema, f"{name}T")()
    vars(table).update(fields)
    return table


class Graph:
    """The few operators that `model.EyeModel` needs. A tensor is known by its number."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._tensors: list[Any] = []
        self._buffers: list[Any] = [_table("Buffer")]
        self._operators: list[Any] = []
        self._codes: list[int] = []

    def tensor(self, shape: tuple[int, ...], values: Array | None = None) -> int:
        if values is not None:
            self._buffers.append(_table("Buffer", data=np.frombuffer(values.tobytes(), np.uint8)))
        kind, buffer = ("float32", 0) if values is None else (values.dtype.name, len(self._buffers) - 1)
        name = str(len(self._tensors))
        self._tensors.append(_table("Tensor", shape=list(shape), type=_TYPES[kind], buffer=buffer, name=name))
        return len(self._tensors) - 1

    def apply(self, operator: str, inputs: list[int], shape: tuple[int, ...], options: str = "", **fields: Any) -> int:
        code = getattr(schema.BuiltinOperator, operator)
        if code not in self._codes:
            self._codes.append(code)
        output = self.tensor(shape)
        step = _table("Operator", opcodeIndex=self._codes.index(code), inputs=inputs, outputs=[output])
        if options:
            step.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            step.builtinOptions = _table(options, **fields)
        self._operators.append(step)
        return output

    def convolve(self, maps: int, name: str, stride: int, activation: int = _RELU) -> int:
        kernel = self._weights[f"{name}.0.weight"].transpose(0, 2, 3, 1)
        norm = {part: self._weights[f"{name}.1.{part}"] for part in ("weight", "bias", "running_mean", "running_var")}
        gain = norm["weight"] / np.sqrt(norm["running_var"] + 1e-5)
        (count, rows, columns, channels), edge = self._tensors[maps].shape, kernel.shape[1] // 2
        padding = self.tensor((4, 2), np.repeat(np.int32([0, edge, edge, 0]), 2))
        padded = self.apply("PAD", [maps, padding], (count, rows + 2 * edge, columns + 2 * edge, channels))
        constants = self._stored(kernel * gain[:, None, None, None], norm["bias"] - gain * norm["running_mean"])
        shape = (count, rows // stride, columns // stride, len(kernel))
        fields = {"strideW": stride, "strideH": stride, "padding": schema.Padding.VALID}
        return self.apply(
            "CONV_2D", [padded, *constants], shape, "Conv2DOptions", fusedActivationFunction=activation, **fields
        )

    def residual(self, maps: int, name: str) -> int:
        change = self.convolve(self.convolve(maps, f"{name}.first", 1), f"{name}.second", 1, _NONE)
        return self.apply("ADD", [maps, change], self._tensors[maps].shape, "AddOptions", fusedActivationFunction=_RELU)

    def dense(self, rows: int, name: str, activation: int = _RELU) -> int:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        inputs, shape = [rows, *self._stored(weight, bias)], (self._tensors[rows].shape[0], len(bias))
        return self.apply("FULLY_CONNECTED", inputs, shape, "FullyConnectedOptions", fusedActivationFunction=activation)

    def flatten(self, tensor: int, rows: int) -> int:
        return self.reshape(tensor, (rows, int(np.prod(self._tensors[tensor].shape)) // rows))

    def reshape(self, tensor: int, shape: tuple[int, ...]) -> int:
        return self.apply("RESHAPE", [tensor, self.tensor((len(shape),), np.int32(shape))], shape)

    def columns(self, rows: int, first: int, count: int) -> int:
        shape = (self._tensors[rows].shape[0], count)
        start, size = self.tensor((2,), np.int32([0, first])), self.tensor((2,), np.int32(shape))
        return self.apply("SLICE", [rows, start, size], shape)

    def gate(self, rows: int, logits: int) -> int:
        """Each row, faded to nothing where its logit is above UNREADABLE_LOGIT."""
        limit, steepness = (self.tensor((1,), np.float32([value])) for value in (UNREADABLE_LOGIT, GATE_STEEPNESS))
        shape = self._tensors[logits].shape
        margins = self.apply("SUB", [limit, logits], shape, "SubOptions")
        shares = self.apply("LOGISTIC", [self.apply("MUL", [margins, steepness], shape, "MulOptions")], shape)
        return self.apply("MUL", [rows, shares], self._tensors[rows].shape, "MulOptions")

    def serialise(self, inputs: list[int], outputs: list[int]) -> bytes:
        graph = _table("SubGraph", tensors=self._tensors, inputs=inputs, outputs=outputs, operators=self._operators)
        codes = [_table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code) for code in self._codes]
        builder = flatbuffers.Builder()
        model = _table("Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=self._buffers)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _stored(self, *arrays: Array) -> list[int]:
        """Half precision in the file, single precision in use."""
        halves = [self.tensor(array.shape, array.astype(np.float16)) for array in arrays]
        return [self.apply("DEQUANTIZE", [half], array.shape) for half, array in zip(halves, arrays, strict=True)]


def export(weights: Mapping[str, Array]) -> bytes:
    graph = Graph(weights)
    pixels = 2 * EYE_HEIGHT_PX * EYE_WIDTH_PX
    given = graph.tensor((1, pixels + 2))
    maps = graph.reshape(graph.columns(given, 0, pixels), (2, EYE_HEIGHT_PX, EYE_WIDTH_PX, 1))
    facing = graph.columns(given, pixels, 2)
    for layer in sorted({int(name.split(".")[1]) for name in weights if name.startswith("trunk.")}):
        name = f"trunk.{layer}"
        maps = graph.convolve(maps, name, 2) if f"{name}.0.weight" in weights else graph.residual(maps, name)
    each = graph.dense(graph.flatten(maps, 2), "eye")
    states = graph.dense(graph.dense(each, "lids"), "state", _NONE)
    read = graph.flatten(graph.gate(each, graph.columns(states, 1, 1)), 1)
    joined = graph.apply(
        "CONCATENATION", [read, facing], (1, weights["both.weight"].shape[1]), "ConcatenationOptions", axis=1
    )
    hidden = graph.apply(
        "TANH", [graph.dense(graph.dense(joined, "both"), "hidden", _NONE)], (1, len(weights["hidden.bias"]))
    )
    return graph.serialise([given], [graph.dense(hidden, "out", _NONE), states])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--out", type=Path, default=NETWORK_FILE)
    arguments = parser.parse_args()
    arguments.out.write_bytes(export(np.load(arguments.weights)))


if __name__ == "__main__":
    main()
