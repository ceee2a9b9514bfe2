// What happens to a convolution's sums on their way to memory:
// out = activation(sum + bias + residual), or out += the same.
#pragma once

#include "hard_swish.h"

namespace addback::ISA {

struct EpilogueParameters : Fields {
  bool NAMED(adds), NAMED(swishes);
  float NAMED(low), NAMED(high);
  Index NAMED(out_pitch);  // floats from one pixel of the output to the next; a residual has no gaps
};

struct ConvolutionOperands : Fields {
  Input NAMED(data), NAMED(weights);
  OptionalInput NAMED(bias), NAMED(residual), NAMED(slope);
  Output NAMED(out);
};

struct Epilogue {
  const float *bias, *residual, *slope;  // null if absent; `slope` scales what is negative
  float* out;
  Index pitch, filters;
  bool adds, clamps, swishes;
  float low, high;

  Epilogue(const Frame& frame, const EpilogueParameters& p, const ConvolutionOperands& at, Index filters)
      : bias(frame[at.bias]), residual(frame[at.residual]), slope(frame[at.slope]), out(frame[at.out]),
        pitch(p.out_pitch), filters(filters), adds(p.adds), clamps(p.low > -kInfinity || p.high < kInfinity),
        swishes(p.swishes), low(p.low), high(p.high) {}

  template <class Lanes>
  INLINE Vec bias_at(Index channel, Lanes lanes) const {
    return bias ? load(bias + channel, lanes) : Vec{};
  }

  // `value` holds the bias already. `pixel` counts through the output.
  template <class Lanes>
  INLINE void finish(Vec value, Index pixel, Index channel, Lanes lanes) const {
    if (residual) value += load(residual + pixel * filters + channel, lanes);
    if (slope) value = value > 0 ? value : value * load(slope + channel, lanes);
    value = swishes ? hard_swish(value) : clamp(value, splat(low), splat(high));
    float* to = out + pixel * pitch + channel;
    store(to, adds ? value + load(to, lanes) : value, lanes);
  }
};

}  // namespace addback::ISA
