// The exponential function, on vectors.
#pragma once

#include "kernel.h"

namespace addback::ISA {

// exp(x) for x <= 0, or 0 where that is too small for a normal float.
INLINE Vec exp_of_negative(Vec x) {
  const Mask underflows = x < -87;
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the low bits.
  const Vec shifted = x * 1.44269504f + 12582912.f, whole = shifted - 12582912.f;
  const Vec rest = x - whole * 0.693359375f + whole * 2.12194440e-4f;  // log(2), in two parts
  Vec series = splat(1.f / 5040);
  for (float factor : {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f}) series = series * rest + factor;
  using Bits = std::uint32_t __attribute__((vector_size(4 * kLanes)));
  return Vec(~underflows & Mask(series * Vec((Bits(shifted) + 127) << 23)));
}

}  // namespace addback::ISA
