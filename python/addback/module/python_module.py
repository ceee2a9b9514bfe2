"""Modules without parameters, whose computation is the user's Python."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from addback._formats.parameter_files import Params
from addback.core.errors import BadAssumption
from addback.module.base_module import BaseModule
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array


def _view(attribute: str) -> Any:
    """A public name for one of the underscored attributes that subclasses work with."""
    return property(attrgetter(attribute))


class PythonModule(BaseModule):
    """A subclass gives `_compute_output_shapes`, `forward`, `get_outputs` and so on."""

    data_names, output_names = _view("_data_names"), _view("_output_names")
    data_shapes, label_shapes = _view("_data_shapes"), _view("_label_shapes")
    output_shapes = _view("_output_shapes")

    def __init__(
        self,
        data_names: Sequence[str],
        label_names: Sequence[str] | None,
        output_names: Sequence[str],
        logger: Any = logging,
    ) -> None:
        super().__init__(logger)
        self._data_names, self._label_names = list(data_names), list(label_names or ())
        self._output_names = list(output_names)
        self._data_shapes: Any = None
        self._label_shapes: Any = None
        self._output_shapes: Any = None

    def bind(
        self,
        data_shapes: Any,
        label_shapes: Any = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Any = None,
        grad_req: Any = "write",
    ) -> None:
        if self.binded and not force_rebind:
            self.logger.warning("Already bound, ignoring bind()")
            return
        if grad_req != "write":
            raise BadAssumption(f"grad_req is {grad_req!r}, but a PythonModule only writes")
        if (names := [desc[0] for desc in data_shapes]) != self._data_names:
            raise BadAssumption(f"data_shapes names {names}, but data_names are {self._data_names}")
        self._data_shapes, self._label_shapes = data_shapes, label_shapes
        self._output_shapes = self._compute_output_shapes()
        self.binded, self.for_training, self.inputs_need_grad = True, for_training, inputs_need_grad

    def get_params(self) -> tuple[Params, Params]:
        return {}, {}

    def init_params(self, *args: Any, **kwargs: Any) -> None:
        self.params_initialized = True

    def init_optimizer(self, *args: Any, **kwargs: Any) -> None:
        self.optimizer_initialized = True

    def update(self) -> None:
        """There are no parameters to update."""

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        if pre_sliced:
            raise BadAssumption("pre_sliced=True is not supported, since all contexts act as one")
        if self._label_shapes is not None:
            eval_metric.update(labels, self.get_outputs())

    def _compute_output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        """Each output's name and shape, from `_data_shapes` and `_label_shapes`."""
        raise NotImplementedError


class PythonLossModule(PythonModule):
    """Passes scores through, and gives `grad_func(scores, labels)` as their gradient."""

    def __init__(
        self,
        name: str = "pyloss",
        data_names: Sequence[str] = ("data",),
        label_names: Sequence[str] = ("softmax_label",),
        logger: Any = logging,
        grad_func: Callable[[NDArray, NDArray], Any] | None = None,
    ) -> None:
        super().__init__(data_names, label_names, [f"{name}_output"], logger)
        if len(self._data_names) != 1 or len(self._label_names) != 1:
            raise BadAssumption("a PythonLossModule takes one data name and one label name")
        self._name, self._grad_func = name, grad_func
        self._scores: Any = None
        self._labels: Any = None
        self._scores_grad: Any = None

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._scores = data_batch.data[0]
        self._labels = data_batch.label[0] if getattr(data_batch, "label", None) else None

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return [self._scores if merge_multi_context else [self._scores]]

    def backward(self, out_grads: Any = None) -> None:
        if out_grads is not None or not self.for_training:
            raise BadAssumption(
                "a loss takes no out_grads, and must be bound with for_training=True"
            )
        self._backward_impl()

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        return [self._scores_grad if merge_multi_context else [self._scores_grad]]

    def install_monitor(self, mon: Any) -> None:
        """There are no inner values to watch."""

    def _compute_output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        return [(self._output_names[0], self._data_shapes[0][1])]

    def _backward_impl(self) -> None:
        """Set `_scores_grad`. A subclass may override this in place of giving `grad_func`."""
        if self._grad_func is None:
            raise NotImplementedError("a PythonLossModule needs grad_func for backward")
        grad = self._grad_func(self._scores, self._labels)
        self._scores_grad = grad if isinstance(grad, NDArray) else array(grad)
