// What happens to a convolution's sums on their way to memory:
// out = activation(sum + bias + residual), or out += the same.
#pragma once

#include "kernel.h"

namespace addback::ISA {

struct EpilogueParameters : Fields {
  bool NAMED(adds);
  float NAMED(low), NAMED(high);
};

struct ConvolutionOperands : Fields {
  Input NAMED(data), NAMED(weights);
  OptionalInput NAMED(bias), NAMED(residual), NAMED(slope);
  Output NAMED(out);
};

struct Epilogue {
  const float *bias, *residual, *slope;  // null if absent; `slope` scales what is negative
  float* out;
  bool adds, clamps;
  float low, high;

  Epilogue(const Frame& frame, const EpilogueParameters& p, const ConvolutionOperands& at)
      : bias(frame[at.bias]), residual(frame[at.residual]), slope(frame[at.slope]), out(frame[at.out]),
        adds(p.adds), clamps(p.low > -kInfinity || p.high < kInfinity), low(p.low), high(p.high) {}

  template <class Lanes>
  INLINE Vec bias_at(Index channel, Lanes lanes) const {
    return bias ? load(bias + channel, lanes) : Vec{};
  }

  // `value` holds the bias already. `at` is its offset in the output.
  template <class Lanes>
  INLINE void finish(Vec value, Index at, Index channel, Lanes lanes) const {
    if (residual) value += load(residual + at, lanes);
    if (slope) value = value > 0 ? value : value * load(slope + channel, lanes);
    value = clamp(value, splat(low), splat(high));
    store(out + at, adds ? value + load(out + at, lanes) : value, lanes);
  }
};

}  // namespace addback::ISA
