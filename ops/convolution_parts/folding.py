"""The operands of a convolution with or without fused followers, for any library's kernel."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops import formula
from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import FusedConvolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import flat_evaluation
from addback.ops.lowering.kernel import Call, Emit, Kernel
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.lowering.transfer import transformed

# Emits the packing of default-layout weights, each filter times its factor if there are factors.
Packer = Callable[[Builder, Tensor, Tensor | None, Tensor], None]


def as_fused(op: Convolution | FusedConvolution) -> FusedConvolution:
    return op if isinstance(op, FusedConvolution) else FusedConvolution(convolution=op)


def fused_kernel(op: FusedConvolution, call: Call, emit: Emit, detail: str) -> Kernel:
    """A kernel on channels-last images that takes its parameters as they are, to derive from."""
    names = op.input_names()
    images = ("data", "residual")
    # Beside larger data it saves little, and would keep an inverted residual block out of bands.
    replaces_residual = op.adds_residual and call.outputs[0].size >= call.inputs[0].size
    return Kernel(
        takes=[channels_last(x) if name in images else x for name, x in zip(names, call.inputs)],
        gives=[channels_last(call.outputs[0])],
        emit=emit,
        in_place={0: {names.index("residual")}} if replaces_residual else {},
        accumulates={0},
        detail=detail,
        flops=op.convolution.flops(call.inputs[0].shape),
    )


class FoldedInputs:
    """BatchNorm is folded into weights and bias, which are rebuilt when a source changes."""

    def __init__(self, builder: Builder, op: FusedConvolution, inputs: Tensors) -> None:
        self._builder, self._op = builder, op
        named = dict(zip(op.input_names(), inputs))
        self.data, self.residual = named["data"], named.get("residual")
        self._weight, self._bias = named["weight"], named.get("bias")
        self._norm = [named[name] for name in op.norm.inputs[1:]] if op.norm else []
        self._slopes = named.get("slope")
        self._norm_key = op.norm and op.norm.key
        self._channel = Spec((op.convolution.num_filter,))

    def weights(self, name: Hashable, spec: Spec, pack: Packer) -> Tensor:
        def recipe(builder: Builder, sources: Tensors, result: Tensor) -> None:
            factors = builder.temporary(self._channel) if self._norm else None
            if factors:
                self._fold("fold_factors", builder, sources[1:], factors)
            pack(builder, in_default_layout(builder, sources[0]), factors, result)

        sources = [self._weight, *self._norm]
        return self._builder.derive((name, self._norm_key), sources, spec, recipe)

    def unpacked(self) -> dict[str, Tensor | None]:
        """The weights in the default layout, and what BatchNorm multiplies each filter by."""
        name, fold = ("factors", self._norm_key), partial(self._fold, "fold_factors")
        factors = (
            self._builder.derive(name, self._norm, self._channel, fold) if self._norm else None
        )
        return {"unpacked": in_default_layout(self._builder, self._weight), "factors": factors}

    def bias(self) -> Tensor | None:
        if not self._norm:
            return self._bias and in_default_layout(self._builder, self._bias)
        return self._builder.derive(
            ("bias", self._norm_key),
            [*self._norm, self._bias] if self._bias else self._norm,
            self._channel,
            lambda builder, sources, result: self._fold("fold_bias", builder, sources, result),
        )

    def slopes(self) -> Tensor | None:
        """What a leaky activation multiplies each channel's negative values by."""
        activation = self._op.activation
        if self._slopes or not isinstance(activation, LeakyReLU):
            return self._slopes and in_default_layout(self._builder, self._slopes)
        slope = formula.as_term(activation.slope)

        def recipe(builder: Builder, sources: Tensors, result: Tensor) -> None:
            builder.helper(*flat_evaluation(slope, [], result, False, builder.threads), "slopes")

        return self._builder.derive(activation.key, [], self._channel, recipe)

    def _fold(self, name: str, builder: Builder, sources: Tensors, result: Tensor) -> None:
        norm = self._op.norm
        assert norm is not None
        parameters = {"filters": result.spec.size, "eps": norm.eps, "fix_gamma": norm.fix_gamma}
        named = zip(("gamma", "beta", "mean", "var", "bias"), sources)
        operands = {key: in_default_layout(builder, tensor) for key, tensor in named}
        builder.helper(*_native.kernel(name, parameters, **operands, out=result), name)


def in_default_layout(builder: Builder, tensor: Tensor) -> Tensor:
    return transformed(builder, tensor, plain(tensor.spec))
