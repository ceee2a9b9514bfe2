"""`mx.gluon.nn.conv_layers`: convolutions. Libraries import the pools from here too.

A size is one number, or one for each axis. `groups` cuts the channels into parts that are
convolved apart. With `in_channels=0`, the first input decides the shape of the weight.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.missing import explain_missing
from addback.gluon.block import HybridBlock
from addback.gluon.nn.activations import Activation, trailing_activation
from addback.gluon.nn.pools import *  # noqa: F403
from addback.gluon.nn.pools import _Pooling  # noqa: F401
from addback.gluon.nn.windows import Sizes, check_layout, per_axis, window
from addback.gluon.parameter import ParameterDict


class _Conv(HybridBlock):
    def __init__(
        self,
        channels: int,
        kernel_size: Sequence[int],
        strides: Sizes,
        padding: Sizes,
        dilation: Sizes,
        groups: int,
        layout: str,
        in_channels: int = 0,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        op_name: str = "Convolution",
        adj: Sizes | None = None,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._channels, self._in_channels, self._op_name = channels, in_channels, op_name
        self._kwargs = attributes(channels, kernel_size, strides, padding, dilation, groups, layout)
        self._kwargs["no_bias"] = not use_bias
        if adj is not None:
            self._kwargs["adj"] = self.outpad = window("output_padding", adj, len(kernel_size))
        shape = weight_shape(self._kwargs, in_channels, is_transposed=op_name == "Deconvolution")
        get, both = self.params.get, {"allow_deferred_init": True}
        self.weight = get("weight", shape=shape, init=weight_initializer, **both)
        self.bias = get("bias", shape=channels, init=bias_initializer, **both) if use_bias else None
        with self.name_scope():
            self.act = trailing_activation(activation)

    def __repr__(self) -> str:
        return described(self, self._kwargs, self.weight.shape, self.act)

    def _alias(self) -> str:
        return "conv"

    def hybrid_forward(self, F: Any, x: Any, weight: Any, bias: Any = None) -> Any:
        y = getattr(F, self._op_name)(x, weight, bias, name="fwd", **self._kwargs)
        return y if self.act is None else self.act(y)


def attributes(
    channels: int,
    kernel_size: Sequence[int],
    strides: Sizes,
    padding: Sizes,
    dilation: Sizes,
    groups: int,
    layout: str,
) -> dict[str, Any]:
    """A layer's arguments by the names that the operators have for them."""
    check_layout(layout, rank := len(kernel_size))
    sizes = {"kernel": kernel_size, "stride": strides, "dilate": dilation, "pad": padding}
    found: dict[str, Any] = {key: per_axis(value, rank) for key, value in sizes.items()}
    return found | {"num_filter": channels, "num_group": groups, "layout": layout}


def weight_shape(
    attrs: Mapping[str, Any], in_channels: int, is_transposed: bool = False
) -> tuple[int, ...]:
    channels, groups = attrs["num_filter"], attrs["num_group"]
    if groups < 1 or channels % groups or in_channels % groups:
        raise BadValue(
            f"groups={groups} must divide channels={channels} and in_channels={in_channels}"
        )
    whole, grouped = (in_channels, channels) if is_transposed else (channels, in_channels)
    shape = [whole, *attrs["kernel"]]
    shape.insert(attrs["layout"].index("C"), grouped // groups)
    return tuple(shape)


def described(
    layer: HybridBlock, attrs: Mapping[str, Any], shape: Sequence[int], act: Activation | None
) -> str:
    """A layer's `repr`, with the weight's two sizes and the settings that are not the default."""
    parts: list[Any] = [
        f"{shape[attrs['layout'].index('C')] or None} -> {shape[0]}",
        f"kernel_size={attrs['kernel']}",
        f"stride={attrs['stride']}",
        any(attrs["pad"]) and f"padding={attrs['pad']}",
        set(attrs["dilate"]) != {1} and f"dilation={attrs['dilate']}",
        attrs["num_group"] != 1 and f"groups={attrs['num_group']}",
        attrs["no_bias"] and "bias=False",
        act and repr(act),
    ]
    return f"{type(layer).__name__}({', '.join(filter(None, parts))})"


class Conv1D(_Conv):
    """Convolves (batch, channels, width) into `channels` channels."""

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        layout: str = "NCW",
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        sizes = window("kernel_size", kernel_size, 1), strides, padding, dilation
        rest: Any = in_channels, activation, use_bias, weight_initializer, bias_initializer
        super().__init__(channels, *sizes, groups, layout, *rest, **kwargs)


class Conv2D(_Conv):
    """Convolves (batch, channels, height, width) into `channels` channels."""

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        layout: str = "NCHW",
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        sizes = window("kernel_size", kernel_size, 2), strides, padding, dilation
        rest: Any = in_channels, activation, use_bias, weight_initializer, bias_initializer
        super().__init__(channels, *sizes, groups, layout, *rest, **kwargs)


class Conv3D(_Conv):
    """Convolves (batch, channels, depth, height, width) into `channels` channels."""

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = (1, 1, 1),
        padding: Sizes = (0, 0, 0),
        dilation: Sizes = (1, 1, 1),
        groups: int = 1,
        layout: str = "NCDHW",
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        sizes = window("kernel_size", kernel_size, 3), strides, padding, dilation
        rest: Any = in_channels, activation, use_bias, weight_initializer, bias_initializer
        super().__init__(channels, *sizes, groups, layout, *rest, **kwargs)


class Conv1DTranspose(_Conv):
    """The transpose of `Conv1D`. `output_padding` lengthens the output at its end."""

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        layout: str = "NCW",
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        sizes = window("kernel_size", kernel_size, 1), strides, padding, dilation
        rest: Any = in_channels, activation, use_bias, weight_initializer, bias_initializer
        kwargs |= {"op_name": "Deconvolution", "adj": output_padding}
        super().__init__(channels, *sizes, groups, layout, *rest, **kwargs)


class Conv2DTranspose(_Conv):
    """The transpose of `Conv2D`. `output_padding` lengthens the output at its end."""

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        output_padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        layout: str = "NCHW",
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        sizes = window("kernel_size", kernel_size, 2), strides, padding, dilation
        rest: Any = in_channels, activation, use_bias, weight_initializer, bias_initializer
        kwargs |= {"op_name": "Deconvolution", "adj": output_padding}
        super().__init__(channels, *sizes, groups, layout, *rest, **kwargs)


class Conv3DTranspose(_Conv):
    """The transpose of `Conv3D`. `output_padding` lengthens the output at its end."""

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = (1, 1, 1),
        padding: Sizes = (0, 0, 0),
        output_padding: Sizes = (0, 0, 0),
        dilation: Sizes = (1, 1, 1),
        groups: int = 1,
        layout: str = "NCDHW",
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        sizes = window("kernel_size", kernel_size, 3), strides, padding, dilation
        rest: Any = in_channels, activation, use_bias, weight_initializer, bias_initializer
        kwargs |= {"op_name": "Deconvolution", "adj": output_padding}
        super().__init__(channels, *sizes, groups, layout, *rest, **kwargs)


class ReflectionPad2D(HybridBlock):
    """Pads images with their mirror image: by one size on each side, or by `F.pad`'s eight."""

    def __init__(self, padding: Sizes = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        sizes = per_axis(padding, 4)
        self._padding = window("padding", (0,) * 4 + sizes if np.isscalar(padding) else sizes, 8)

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.pad(x, mode="reflect", pad_width=self._padding)


explain_missing(globals())
