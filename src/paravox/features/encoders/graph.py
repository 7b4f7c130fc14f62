"""ONNX graphs, written as formulas: `op.Sqrt(x * x + 1.0)` records three nodes.

A number or an array may stand for a value. Python's floats, and NumPy's, become float32.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from paravox.runtime.onnx import start

_OPSETS = {"": 20, "com.microsoft": 1}
_IR_VERSION = 9  # That of opset 20. The newest would be refused by all but the newest runtimes.
SIGNATURE = b"\x08%c\x12\x07paravox" % _IR_VERSION  # A file's first fields: that, and its producer.


@dataclass(frozen=True, eq=False)
class Value:
    op: "Graph"
    name: str

    def __add__(self, other: object) -> "Value":
        return self.op.Add(self, other)

    def __sub__(self, other: object) -> "Value":
        return self.op.Sub(self, other)

    def __mul__(self, other: object) -> "Value":
        return self.op.Mul(self, other)

    def __truediv__(self, other: object) -> "Value":
        return self.op.Div(self, other)

    def __matmul__(self, other: object) -> "Value":
        return self.op.MatMul(self, other)

    def astype(self, dtype: type) -> "Value":
        return self.op.Cast(self, to=_element(dtype))

    def length(self, axis: int = 0) -> "Value":
        """Return the size of an axis, with shape (1,)."""
        return self.op.Shape(self, start=axis, end=axis + 1)


class Graph:
    """Any attribute is the operator of that name: ONNX's, or else ONNX Runtime's own."""

    def __init__(self) -> None:
        import onnx  # It takes 0.4 s, which a cached graph need not spend.

        self._onnx = onnx
        opsets = [onnx.helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        self._model = onnx.ModelProto(ir_version=_IR_VERSION, opset_import=opsets)
        self._model.producer_name = self._model.graph.name = "paravox"
        self._scope = self._model.graph
        self._serial = count()

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def record(*inputs: object, **attributes: Any) -> Value | list[Value]:
            amount = 2 if operator == "TopK" else attributes.get("num_outputs", 1)
            outputs = [self._new(operator) for _ in range(amount)]
            self._node(operator, inputs, outputs, **attributes)
            return outputs if len(outputs) > 1 else outputs[0]

        return record

    def input(self, name: str, dtype: type, shape: Sequence[int | str] | None) -> Value:
        """In `shape`, a name stands for a length that varies."""
        self._scope.input.append(self._described(name, dtype, shape))
        return Value(self, name)

    def output(
        self, name: str, value: Value, dtype: type, shape: Sequence[int | str] | None = None
    ) -> None:
        self._node("Identity", [value], [Value(self, name)])
        self._scope.output.append(self._described(name, dtype, shape))

    def sum_over(self, steps: Value, terms: Callable[[Value], list[Value]]) -> list[Value]:
        """Return the float64 sum of each of `terms(step)`, with steps counted from 0."""
        outer, self._scope = self._scope, self._onnx.GraphProto(name="step")
        step = self.input(self._new("step").name, np.int64, [])
        going = self.input(self._new("going").name, np.bool_, [])
        self.output(self._new("going").name, going, np.bool_, [])
        own = terms(self.Unsqueeze(step, [0]))
        for term in own:
            total = self.input(self._new("sum").name, np.float64, None)
            self.output(self._new("sum").name, total + term, np.float64)
        body, self._scope = self._scope, outer
        sums = [self._new("Loop") for _ in own]
        zero = self.Cast(0.0, to=_element(np.float64))
        self._node("Loop", [self.Squeeze(steps), True, *[zero] * len(own)], sums, body=body)
        return sums

    def to_bytes(self, metadata: Mapping[str, str] | None = None) -> bytes:
        self._onnx.helper.set_model_props(self._model, dict(metadata or {}))
        return self._model.SerializeToString()

    def _node(
        self, operator: str, inputs: Iterable[object], outputs: list[Value], **attributes: Any
    ) -> None:
        domain = "" if self._onnx.defs.has(operator) else "com.microsoft"
        names = [self._name(one) for one in inputs], [one.name for one in outputs]
        node = self._onnx.helper.make_node(operator, *names, domain=domain, **attributes)
        self._scope.node.append(node)

    def _name(self, value: object) -> str:
        if isinstance(value, Value):
            return value.name
        array, name = np.asarray(value), self._new("constant").name
        if array.dtype.kind == "f":
            array = array.astype(np.float32, copy=False)
        self._model.graph.initializer.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def _new(self, stem: str) -> Value:
        return Value(self, f"{stem}_{next(self._serial)}")

    def _described(self, name: str, dtype: type, shape: Sequence[int | str] | None) -> Any:
        return self._onnx.helper.make_tensor_value_info(name, _element(dtype), shape)


def _element(dtype: type) -> int:
    from onnx.helper import np_dtype_to_tensor_dtype

    return np_dtype_to_tensor_dtype(np.dtype(dtype))


def compiled(formula: Callable[[Value], Value], dtype: type) -> Callable[[np.ndarray], np.ndarray]:
    """Return a formula of float32 samples as a function of an array."""
    op = Graph()
    op.output("result", formula(op.input("samples", np.float32, ["samples"])), dtype)
    run = start(op.to_bytes())
    return lambda samples: run(samples=samples)[0]
