// x * clamp(x + 3, 0, 6) / 6, with the NaNs and infinities that the separate operators give.
#pragma once

#include "kernel.h"

namespace addback::ISA {

INLINE Vec hard_sigmoid(Vec x) { return clamp(x + 3, Vec{}, splat(6)) * (1.f / 6); }
INLINE Vec hard_swish(Vec x) { return x * hard_sigmoid(x); }

INLINE Vec hard_swish_gradient(Vec grad, Vec x) {
  const Vec shifted = x + 3;
  return grad * hard_sigmoid(x) + ((shifted >= 0) & (shifted <= 6) ? grad * x * (1.f / 6) : Vec{});
}

}  // namespace addback::ISA
