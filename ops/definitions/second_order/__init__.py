"""The gradients of `backward` methods, which give second and higher derivatives."""

from addback.ops.definitions.second_order import elementwise, layers, linear

__all__ = ["elementwise", "layers", "linear"]
