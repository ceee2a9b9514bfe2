// The primitives that formulas are written in (ops/formula.py), each as a loop over adjacent values.
#pragma once

#include <cmath>

#include "elementary.h"

namespace addback::ISA {

// out[i] = f(x[i], y[i], z[i]), of which it reads as many as it takes. `out` may be any of them.
using Primitive = void (*)(const float* x, const float* y, const float* z, float* out, Index count);

template <class Function>
INLINE void for_each_vector(float* out, Index count, Function function) {
  Index i = 0;
  _Pragma("GCC unroll 2") for (; i + kLanes <= count; i += kLanes) store(out + i, function(i, Whole{}));
  if (i < count) store(out + i, function(i, Part{int(count - i)}), Part{int(count - i)});
}

#define PRIMITIVE(text, expression)                                                               \
  if (name == text)                                                                               \
    return [](const float* xs, const float* ys, const float* zs, float* out, Index count) {       \
      for_each_vector(out, count, [=](Index i, auto lanes) INLINE_LAMBDA -> Vec {                 \
        [[maybe_unused]] const Vec x = load(xs + i, lanes), y = load(ys + i, lanes), z = load(zs + i, lanes); \
        return expression;                                                                        \
      });                                                                                         \
    }

INLINE Vec one_where(Mask holds) { return Vec(holds & Mask(splat(1))); }

template <class Function>
INLINE Vec lane_by_lane(Vec x, Function function) {
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = function(x[lane]);
  return x;
}

INLINE Vec raised(Vec x, Vec y) {
  const Mask is_simple = (y == 2) | (y == 3);
  Vec found = y == 2 ? x * x : x * x * x;
  for (int lane = 0; lane < kLanes; ++lane)
    if (!is_simple[lane]) found[lane] = std::pow(x[lane], y[lane]);
  return found;
}

// Null if there is none of this name.
inline Primitive find_primitive(const std::string& name) {
  PRIMITIVE("add", x + y);
  PRIMITIVE("subtract", x - y);
  PRIMITIVE("multiply", x * y);
  PRIMITIVE("divide", x / y);
  PRIMITIVE("negative", -x);
  PRIMITIVE("abs", magnitude(x));
  PRIMITIVE("maximum", (x >= y) | (x != x) ? x : y);
  PRIMITIVE("minimum", (x <= y) | (x != x) ? x : y);
  PRIMITIVE("clamp", clamp(x, y, z));
  PRIMITIVE("less", one_where(x < y));
  PRIMITIVE("less_equal", one_where(x <= y));
  PRIMITIVE("equal", one_where(x == y));
  PRIMITIVE("select", x != 0 ? y : z);
  PRIMITIVE("floor", lane_by_lane(x, [](float value) { return __builtin_floorf(value); }));
  PRIMITIVE("sqrt", lane_by_lane(x, [](float value) { return __builtin_sqrtf(value); }));
  PRIMITIVE("power", raised(x, y));
  PRIMITIVE("exp", exponential(x));
  PRIMITIVE("expm1", exponential_minus_one(x));
  PRIMITIVE("log", logarithm(x));
  PRIMITIVE("log1p", logarithm_of_one_plus(x));
  PRIMITIVE("sigmoid", sigmoid(x));
  PRIMITIVE("tanh", hyperbolic_tangent(x));
  PRIMITIVE("softrelu", softrelu(x));
  PRIMITIVE("erf", error_function(x));
  PRIMITIVE("gelu", gelu(x));
  PRIMITIVE("gelu_slope", gelu_slope(x));
  return nullptr;
}

#undef PRIMITIVE

}  // namespace addback::ISA
