"""`mx.gluon.contrib.cnn`: convolutions that learn where to read."""

from __future__ import annotations

import math
from typing import Any

from addback.core.missing import explain_missing
from addback.gluon.block import HybridBlock
from addback.gluon.nn.activations import trailing_activation
from addback.gluon.nn.conv_layers import attributes, described, weight_shape
from addback.gluon.nn.windows import Sizes, window
from addback.gluon.parameter import Parameter, ParameterDict

__all__ = ["DeformableConvolution", "ModulatedDeformableConvolution"]


class _Deformable(HybridBlock):
    _has_mask = False
    deformable_conv_weight: Parameter

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes = (1, 1),
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        num_deformable_group: int = 1,
        layout: str = "NCHW",
        use_bias: bool = True,
        in_channels: int = 0,
        activation: str | None = None,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        offset_weight_initializer: Any = "zeros",
        offset_bias_initializer: Any = "zeros",
        offset_use_bias: bool = True,
        op_name: str | None = None,
        adj: Sizes | None = None,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._channels, self._in_channels = channels, in_channels
        self._op_name = op_name or "Modulated" * self._has_mask + "DeformableConvolution"
        kernel = window("kernel_size", kernel_size, 2)
        taps = math.prod(kernel) * num_deformable_group
        self.offset_split_index = 2 * taps  # a mask's channels follow those of the offsets
        main = attributes(channels, kernel, strides, padding, dilation, groups, layout)
        offset = main | {"num_filter": (2 + self._has_mask) * taps, "no_bias": not offset_use_bias}
        main |= {"num_deformable_group": num_deformable_group, "no_bias": not use_bias}
        main |= {} if adj is None else {"adj": adj}
        self._kwargs_offset, self._kwargs_deformable_conv = offset, main
        parts = [
            ("offset", offset, offset_weight_initializer, offset_bias_initializer),
            ("deformable_conv", main, weight_initializer, bias_initializer),
        ]
        for part in reversed(parts) if self._has_mask else parts:  # in the order of MXNet's
            self._add_convolution(*part)
        with self.name_scope():
            self.act = trailing_activation(activation)

    def _add_convolution(
        self, name: str, attrs: dict[str, Any], weight_init: Any, bias_init: Any
    ) -> None:
        def add(key: str, shape: Any, init: Any) -> None:
            setattr(
                self, key, self.params.get(key, shape=shape, init=init, allow_deferred_init=True)
            )

        add(f"{name}_weight", weight_shape(attrs, self._in_channels), weight_init)
        if attrs["no_bias"]:
            setattr(self, f"{name}_bias", None)
        else:
            add(f"{name}_bias", attrs["num_filter"], bias_init)

    def _alias(self) -> str:
        return "modulated_" * self._has_mask + "deformable_conv"

    def __repr__(self) -> str:
        shape = self.deformable_conv_weight.shape
        return described(self, self._kwargs_deformable_conv, shape, self.act)

    def hybrid_forward(
        self,
        F: Any,
        x: Any,
        offset_weight: Any,
        deformable_conv_weight: Any,
        offset_bias: Any = None,
        deformable_conv_bias: Any = None,
    ) -> Any:
        steering = [F.Convolution(x, offset_weight, offset_bias, **self._kwargs_offset)]
        if self._has_mask:
            offset = F.slice_axis(steering[0], axis=1, begin=0, end=self.offset_split_index)
            mask = F.slice_axis(steering[0], axis=1, begin=self.offset_split_index, end=None)
            steering = [offset, F.sigmoid(mask) * 2]
        arrays = x, *steering, deformable_conv_weight, deformable_conv_bias
        y = getattr(F.contrib, self._op_name)(*arrays, name="fwd", **self._kwargs_deformable_conv)
        return y if self.act is None else self.act(y)


class DeformableConvolution(_Deformable):
    """A `Conv2D` whose taps are moved by offsets, which a second convolution computes.

    Each of `num_deformable_group` parts of the input's channels has its own offsets.
    """


class ModulatedDeformableConvolution(_Deformable):
    """A `DeformableConvolution` that also scales each tap, by a computed factor from 0 to 2."""

    _has_mask = True


explain_missing(globals())
