"""`Block`: a layer or a network, with the blocks and parameters that are its attributes."""

from __future__ import annotations

import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any, Self

from addback._formats.parameter_files import untagged
from addback.core.errors import BadAssumption, BadType, BadValue, MXNetError, blame
from addback.core.files import FilePath
from addback.gluon.block import architecture
from addback.gluon.block.naming import NameScope, new_scope
from addback.gluon.block.summary import summary
from addback.gluon.parameter import Parameter, ParameterDict
from addback.gluon.parameter.collection import assign, named_arrays
from addback.gluon.utils.hooks import HookHandle
from addback.gluon.utils.text import _indent
from addback.ndarray.params import files


class Block:
    """A subclass makes its children inside `with self.name_scope():`, and defines `forward`.

    `prefix` starts the names of its parameters. `params` are those of another block, to share.
    """

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        self._scope = new_scope(prefix, params, self._alias())
        self._prefix, self._params = self._scope.prefix, self._scope.params
        self._name = self._prefix.removesuffix("_")
        self._children: OrderedDict[str, Any] = OrderedDict()
        self._reg_params: dict[str, Parameter] = {}
        self._forward_hooks: OrderedDict[int, Callable[..., Any]] = OrderedDict()
        self._forward_pre_hooks: OrderedDict[int, Callable[..., Any]] = OrderedDict()

    def __repr__(self) -> str:
        named = ((key, x) for key, x in vars(self).items() if isinstance(x, Block))
        lines = "\n".join(f"  ({key}): {_indent(repr(child), 2)}" for key, child in named)
        return f"{type(self).__name__}(\n{lines}\n)"

    def __setattr__(self, name: str, value: Any) -> None:
        present = vars(self).get(name)
        if isinstance(present, Block | Parameter) and not isinstance(value, type(present)):
            kind = Block if isinstance(present, Block) else Parameter
            if not isinstance(value, kind):
                raise BadType(
                    f"{name} is a {kind.__name__}, and cannot become a {type(value).__name__}"
                )
        if isinstance(value, Block | Parameter) and "_children" not in vars(self):
            raise MXNetError(f"{type(self).__name__} must call super().__init__() before all else")
        if isinstance(value, Block):
            self.register_child(value, name)
        elif isinstance(value, Parameter):
            # One of the same name may wrap it. For any other, `params` would keep the former.
            if self._reg_params.get(name, value).name != value.name:
                raise BadAssumption(
                    f"the parameter {name} of {self.name} cannot be replaced; call its set_data, "
                    "or share parameters with params= when the block is made"
                )
            if name in self._reg_params and value.name in self._params:
                self._params._params[value.name] = value
            self._reg_params[name] = value
        super().__setattr__(name, value)

    def _alias(self) -> str:
        """What its default prefix starts with."""
        return type(self).__name__.lower()

    @property
    def prefix(self) -> str:
        return self._prefix

    @property
    def name(self) -> str:
        """The prefix without its last underscore."""
        return self._name

    @property
    def params(self) -> ParameterDict:
        """Its own parameters, without those of its children."""
        return self._params

    def name_scope(self) -> NameScope:
        """Blocks that are made inside `with block.name_scope():` have its prefix."""
        return self._scope

    # ---- Children ----

    def register_child(self, block: Block, name: str | None = None) -> None:
        """Make a block its child, as setting an attribute does."""
        if not isinstance(block, Block):
            raise BadType(f"a child of {self.name} is a {type(block).__name__}, expected a Block")
        self._children[str(len(self._children)) if name is None else name] = block

    def apply(self, fn: Callable[[Any], Any]) -> Self:
        """Call `fn` on every block in it, children first, and on itself."""
        for child in self._children.values():
            child.apply(fn)
        fn(self)
        return self

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        """Have each `HybridBlock` in it run as one graph, or eagerly again."""
        for child in self._children.values():
            child.hybridize(active, **kwargs)

    def _warn_of_hidden_blocks(self) -> None:
        children = set(map(id, self._children.values()))
        for key, value in vars(self).items():
            if key != "_children" and any(id(x) not in children for x in _contained(value)):
                warnings.warn(
                    f"{type(self).__name__}.{key} holds blocks that are not its children, so they "
                    "are not trained or saved; use nn.Sequential or register_child",
                    stacklevel=3,
                )

    # ---- Parameters ----

    def collect_params(self, select: str | None = None) -> ParameterDict:
        """Its own and its children's: all, or those whose names match a regular expression."""
        self._warn_of_hidden_blocks()
        found = ParameterDict(self._params.prefix)
        found.update({name: x for name, x in self.params.items() if re.match(select or "", name)})
        for child in self._children.values():
            found.update(child.collect_params(select=select))
        return found

    def _collect_params_with_prefix(self, prefix: str = "") -> dict[str, Parameter]:
        """By their paths of attributes, such as "features.0.weight"."""
        start = f"{prefix}." if prefix else ""
        found = {start + key: parameter for key, parameter in self._reg_params.items()}
        for key, child in self._children.items():
            found |= child._collect_params_with_prefix(start + key)
        return found

    def initialize(
        self, init: Any = None, ctx: Any = None, verbose: bool = False, force_reinit: bool = False
    ) -> None:
        """`init` is for parameters without their own initializer, and is `Uniform()` by default."""
        self.collect_params().initialize(init, ctx, verbose, force_reinit)

    def cast(self, dtype: Any) -> None:
        """Give all parameters another dtype."""
        for child in self._children.values():
            child.cast(dtype)
        for parameter in self.params.values():
            parameter.cast(dtype)

    # ---- Files ----

    def save_parameters(self, filename: FilePath, deduplicate: bool = False) -> None:
        """Write the values by their paths. With `deduplicate`, a shared one is written once."""
        named = self._collect_params_with_prefix()
        if deduplicate:
            named = {path: x for x, path in {x: path for path, x in named.items()}.items()}
        files.save(filename, {path: parameter._reduce() for path, parameter in named.items()})

    def load_parameters(
        self,
        filename: FilePath,
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Set all parameters or none, from a file of `save_parameters`, `save_params` or `export`.

        A value of another dtype needs `cast_dtype`. The parameter then has the "current" or the
        "saved" one.
        """
        values = {untagged(key): value for key, value in named_arrays(filename).items()}
        named = dict(self.collect_params().items())
        spellings = [
            self._collect_params_with_prefix(),
            {name.removeprefix(self.prefix): parameter for name, parameter in named.items()},
            named,
        ]
        best = max(spellings, key=lambda names: len(names.keys() & values.keys()))
        with blame(str(filename)):
            assign(best, values, ctx, allow_missing, ignore_extra, cast_dtype, dtype_source)

    def save_params(self, filename: FilePath) -> None:
        """Write the values by their names without this block's prefix. Prefer `save_parameters`."""
        self.collect_params().save(filename, strip_prefix=self.prefix)

    def load_params(
        self,
        filename: FilePath,
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
    ) -> None:
        """Another name of `load_parameters`."""
        self.load_parameters(filename, ctx, allow_missing, ignore_extra)

    def save(self, prefix: FilePath) -> None:
        """Write `PREFIX-model.params`, and the names and traced graphs as `PREFIX-model.json`."""
        architecture.save(self, prefix)

    def load(self, prefix: FilePath) -> None:
        """Restore what `save` wrote, into a block that was built in the same way."""
        architecture.load(self, prefix)

    # ---- Calls ----

    def __call__(self, *args: Any) -> Any:
        if not (self._forward_pre_hooks or self._forward_hooks):
            return self.forward(*args)
        for hook in list(self._forward_pre_hooks.values()):
            hook(self, args)
        out = self.forward(*args)
        for hook in list(self._forward_hooks.values()):
            hook(self, args, out)
        return out

    def forward(self, *args: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def register_forward_pre_hook(self, hook: Callable[[Any, Any], Any]) -> HookHandle:
        """Call `hook(block, inputs)` before each forward."""
        return HookHandle().attach(self._forward_pre_hooks, hook)

    def register_forward_hook(self, hook: Callable[[Any, Any, Any], Any]) -> HookHandle:
        """Call `hook(block, inputs, outputs)` after each forward."""
        return HookHandle().attach(self._forward_hooks, hook)

    def register_op_hook(self, callback: Callable[..., Any], monitor_all: bool = False) -> None:
        """In hybridized blocks, call `callback(name, operator, array)` for each operator's outputs.

        With `monitor_all` it gets the inputs too.
        """
        if not callable(callback):
            raise BadValue(f"callback is {callback!r}, expected a function")
        for child in self._children.values():
            child.register_op_hook(callback, monitor_all)

    def summary(self, *inputs: Any) -> None:
        """Run on `inputs`, and print each layer's output shapes and number of parameters."""
        print(summary(self, inputs))


def _contained(value: Any) -> Iterator[Block]:
    """The blocks in nested lists, tuples and dicts."""
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from [item] if isinstance(item, Block) else _contained(item)
