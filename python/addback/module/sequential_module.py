"""`SequentialModule`: a chain of modules, each of which reads the outputs of the one before."""

from __future__ import annotations

import logging
import warnings
from collections import Counter
from typing import Any, Self

from addback._formats.parameter_files import Params
from addback.core.errors import BadAssumption, BadValue
from addback.executor.nodes.propagation import listing
from addback.io import DataBatch, DataDesc
from addback.module.base_module import DEFAULT_INITIALIZER, DEFAULT_OPTIMIZER_PARAMS, BaseModule


class SequentialModule(BaseModule):
    """Lets symbols and Python modules train together. One symbol in one `Module` is faster."""

    META_TAKE_LABELS = "take_labels"
    META_AUTO_WIRING = "auto_wiring"

    def __init__(self, logger: Any = logging) -> None:
        super().__init__(logger)
        self._modules: list[BaseModule] = []
        self._metas: list[dict[str, bool]] = []
        self._label_shapes: Any = None

    def add(self, module: BaseModule, take_labels: bool = False, auto_wiring: bool = False) -> Self:
        """Append a module. `auto_wiring` gives it its inputs in order, whatever their names."""
        self._modules.append(module)
        self._metas.append({self.META_TAKE_LABELS: take_labels, self.META_AUTO_WIRING: auto_wiring})
        self.binded = self.params_initialized = self.optimizer_initialized = False
        return self

    @property
    def data_names(self) -> list[str]:
        return self._modules[0].data_names if self._modules else []

    @property
    def output_names(self) -> list[str]:
        return self._modules[-1].output_names if self._modules else []

    @property
    def data_shapes(self) -> list[Any]:
        return self._bound()[0].data_shapes

    @property
    def label_shapes(self) -> Any:
        return self._label_shapes

    @property
    def output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        return self._bound()[-1].output_shapes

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
        if shared_module is not None or not self._modules:
            raise BadAssumption(
                "a SequentialModule needs a module to bind, and takes no shared_module"
            )
        for position, (module, meta) in enumerate(zip(self._modules, self._metas)):
            module.bind(
                data_shapes=self._wired(position, data_shapes),
                label_shapes=label_shapes if meta[self.META_TAKE_LABELS] else None,
                for_training=for_training,
                inputs_need_grad=inputs_need_grad or (for_training and position > 0),
                force_rebind=force_rebind,
                grad_req=grad_req,
            )
            data_shapes = module.output_shapes
        self._label_shapes = label_shapes if self._label_takers() else None
        self.binded, self.for_training, self.inputs_need_grad = True, for_training, inputs_need_grad

    def get_params(self) -> tuple[Params, Params]:
        pairs = [module.get_params() for module in self._bound()]
        names = Counter(name for args, aux in pairs for name in (*args, *aux))
        if repeated := [name for name, count in names.items() if count > 1]:
            raise BadAssumption(f"several modules have a parameter named {listing(repeated)}")
        args, aux = ({n: x for part in parts for n, x in part.items()} for parts in zip(*pairs))
        return args, aux

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Any = None,
        aux_params: Any = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        if self.params_initialized and not force_init:
            warnings.warn("the parameters keep their values; pass force_init=True", stacklevel=2)
            return
        for module in self._bound():
            # What is extra for one module belongs to another.
            module.init_params(
                initializer=initializer,
                arg_params=arg_params,
                aux_params=aux_params,
                allow_missing=allow_missing,
                force_init=force_init,
                allow_extra=True,
            )
        args, aux = self.get_params()  # which refuses a name that comes twice
        extra = [*({*(arg_params or ())} - args.keys()), *({*(aux_params or ())} - aux.keys())]
        if extra and initializer is None and allow_missing and not allow_extra:
            raise BadValue(f"without allow_extra=True: no module has {listing(sorted(extra))}")
        self.params_initialized = True

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        if self.optimizer_initialized and not force_init:
            self.logger.warning("optimizer already initialized, ignoring...")
            return
        index = self._first_index
        for module in self._bound():
            if not isinstance(optimizer, str):
                # They share it, and it counts the updates and finds the names by index.
                module._first_index, index = index, index + len(module.get_params()[0])
            module.init_optimizer(
                kvstore=kvstore,
                optimizer=optimizer,
                optimizer_params=optimizer_params,
                force_init=force_init,
            )
        self.optimizer_initialized = True

    def install_monitor(self, mon: Any) -> None:
        for module in self._bound():
            module.install_monitor(mon)

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        data, shapes = data_batch.data, getattr(data_batch, "provide_data", None)
        common = {name: getattr(data_batch, name, None) for name in ("pad", "index", "bucket_key")}
        labels = {name: getattr(data_batch, name, None) for name in ("label", "provide_label")}
        for position, (module, meta) in enumerate(zip(self._bound(), self._metas)):
            given = common | labels if meta[self.META_TAKE_LABELS] else common
            batch = DataBatch(data, provide_data=shapes and self._wired(position, shapes), **given)
            module.forward(batch, is_train=is_train)
            data = module.get_outputs()
            shapes = [DataDesc(name, x.shape) for name, x in zip(module.output_names, data)]

    def backward(self, out_grads: Any = None) -> None:
        first, *later = self._bound()
        for module in reversed(later):
            module.backward(out_grads=out_grads)
            out_grads = module.get_input_grads()
        first.backward(out_grads=out_grads)

    def update(self) -> None:
        for module in self._bound():
            module.update()

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return self._bound()[-1].get_outputs(merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        return self._bound()[0].get_input_grads(merge_multi_context)

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        for module in self._label_takers():
            module.update_metric(eval_metric, labels, pre_sliced)

    def _finish_epoch(self) -> None:
        for module in self._modules:
            module._finish_epoch()

    def _bound(self) -> list[BaseModule]:
        if not self.binded:
            raise BadAssumption("the module is not bound; call bind first")
        return self._modules

    def _label_takers(self) -> list[BaseModule]:
        return [m for m, meta in zip(self._modules, self._metas) if meta[self.META_TAKE_LABELS]]

    def _wired(self, position: int, shapes: Any) -> Any:
        """`shapes`, under the names by which the module at `position` reads them."""
        if not self._metas[position][self.META_AUTO_WIRING]:
            return shapes
        if len(names := self._modules[position].data_names) != len(shapes):
            raise BadAssumption(
                f"module {position} reads {listing(names)}, but gets {len(shapes)} arrays"
            )
        return [DataDesc(name, desc[1]) for name, desc in zip(names, shapes)]
