// Elementary functions on vectors. Each is right to a few units in the last place, and passes NaN on.
#pragma once

#include "exponential.h"

namespace addback::ISA {

constexpr std::int32_t kSignBit = std::numeric_limits<std::int32_t>::min();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

INLINE Vec magnitude(Vec x) { return Vec(Mask(x) & ~kSignBit); }
INLINE Vec with_sign_of(Vec size, Vec x) { return Vec(Mask(size) | (Mask(x) & kSignBit)); }

// The polynomial with these factors, that of the highest power first.
template <class... Factors>
INLINE Vec polynomial(Vec x, float first, Factors... rest) {
  Vec sum = splat(first);
  ((sum = sum * x + rest), ...);
  return sum;
}

// exp(x) as (1 + fraction) * low * high. Two powers of 2 reach further than one float does.
struct Exponential {
  Vec fraction, low, high;

  INLINE explicit Exponential(Vec x) {
    x = clamp(x, splat(-105), splat(89));
    // Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the low bits.
    const Vec shifted = x * 1.44269504f + 12582912.f, whole = shifted - 12582912.f;
    const Vec rest = x - whole * 0.693359375f + whole * 2.12194440e-4f;  // log(2), in two parts
    fraction = rest + rest * rest * polynomial(rest, 1.f / 5040, 1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 0.5f);
    using Bits = std::uint32_t __attribute__((vector_size(4 * kLanes)));
    const Bits exponent = Bits(shifted) - Bits(splat(12582912.f)), half = Bits(Mask(exponent) >> 1);
    low = Vec((half + 127) << 23), high = Vec((exponent - half + 127) << 23);
  }
};

INLINE Vec exponential(Vec x) {
  const Exponential e(x);
  return (1 + e.fraction) * e.low * e.high;
}

INLINE Vec exponential_minus_one(Vec x) {
  const Exponential e(-20.f > x ? splat(-20) : x);
  const Vec power = e.low * e.high;
  return x > 20 ? (1 + e.fraction) * e.low * e.high : x == 0 ? x : e.fraction * power + (power - 1);
}

// log((1 + ratio) / (1 - ratio)), for a ratio of at most 1/3.
INLINE Vec log_of_ratio(Vec ratio) {
  const Vec square = ratio * ratio;
  return 2 * ratio + ratio * square * polynomial(square, 2.f / 13, 2.f / 11, 2.f / 9, 2.f / 7, 2.f / 5, 2.f / 3);
}

INLINE Vec logarithm(Vec x) {
  const Mask is_tiny = x < 0x1p-126f;
  constexpr std::int32_t kRootOfHalf = 0x3f3504f3;
  const Mask bits = (Mask(is_tiny ? x * 0x1p24f : x) & ~kSignBit) - kRootOfHalf;
  const Vec whole = __builtin_convertvector((bits >> 23) - (is_tiny & 24), Vec);
  const Vec rest = Vec((bits & 0x7fffff) + kRootOfHalf);  // from sqrt(1/2) to sqrt(2)
  const Vec found = whole * 0.693359375f + (log_of_ratio((rest - 1) / (rest + 1)) - whole * 2.12194440e-4f);
  return x > 0 ? (x < kInfinity ? found : x) : x == 0 ? splat(-kInfinity) : splat(kNan);
}

// The quotient makes up for what the addition rounds away.
INLINE Vec logarithm_of_one_plus(Vec x) {
  const Vec sum = 1 + x;
  return (sum == 1) | (sum == kInfinity) ? x : logarithm(sum) * (x / (sum - 1));
}

INLINE Vec sigmoid(Vec x) {
  const Vec small = exponential(-magnitude(x));
  return (x >= 0 ? splat(1) : small) / (1 + small);
}

INLINE Vec hyperbolic_tangent(Vec x) {
  const Vec size = magnitude(x);
  const Exponential e(-2 * (size > 10 ? splat(10) : size));
  const Vec power = e.low * e.high, below_one = (1 - power) - e.fraction * power;
  return with_sign_of(magnitude(below_one) / (2 - below_one), x);
}

INLINE Vec softrelu(Vec x) {
  const Vec small = exp_of_negative(-magnitude(x));
  return (x > 0 ? x : Vec{}) + log_of_ratio(small / (2 + small));
}

// The standard normal distribution at x. All three values are exactly 0 far out in the left tail.
struct Normal {
  Vec tail, cdf, density;  // the first is the share beyond |x|

  INLINE explicit Normal(Vec x) {
    const Vec bell = exp_of_negative(-0.5f * x * x), t = 1 / (1 + 0.25f * magnitude(x));
    // A fit of tail / bell for |x| up to 13.5, with a relative error below 5e-7.
    tail = t * bell * polynomial(t, -0.0292537203f, 0.0440596462f, 0.0787961486f, 0.00774583359f, 0.11453308f,
                                 0.0831046741f, 0.101383984f, 0.0996301417f);
    cdf = x > 0 ? 1 - tail : tail, density = 0.398942280f * bell;
  }
};

// tail * x, where the tail falls faster than x grows: 0 * inf is 0.
INLINE Vec vanishing_product(Vec tail, Vec x) { return tail == 0 ? Vec{} : tail * x; }

INLINE Vec gelu(Vec x) { return vanishing_product(Normal(x).cdf, x); }

INLINE Vec gelu_slope(Vec x) {
  const Normal normal(x);
  return normal.cdf + vanishing_product(normal.density, x);
}

// Near 0 the difference from 1 has too few digits, so Taylor's series serves there.
INLINE Vec error_function(Vec x) {
  const Vec series = polynomial(x * x, -1.f / 75600, 1.f / 9360, -1.f / 1320, 1.f / 216, -1.f / 42, 1.f / 10, -1.f / 3, 1.f);
  return magnitude(x) < 0.75f ? 1.128379167f * x * series : with_sign_of(1 - 2 * Normal(x * 1.414213562f).tail, x);
}

}  // namespace addback::ISA
