// What happens to a convolution's sums on their way to memory:
// out = activation(sum + bias + residual), or out += the same.
#pragma once

#include "hard_swish.h"

namespace addback::ISA {

struct EpilogueParameters : Fields {
  bool NAMED(adds), NAMED(swishes);
  float NAMED(low), NAMED(high);
  Index NAMED(out_pitch);  // floats from one pixel of the output to the next; a residual has no gaps
  Index NAMED(threads);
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

  // Finishes sums that hold the bias already, and takes each branch once for all of them.
  // each(visit) calls visit(sum, the number of its pixel in the output, its channel) for every one.
  template <class Lanes, class Each>
  INLINE void finish_all(Lanes lanes, Each each) const {
    if (residual) each([&](Vec& sum, Index pixel, Index c) INLINE_LAMBDA { sum += load(residual + pixel * filters + c, lanes); });
    if (clamps && high == kInfinity) {
      const Vec lowest = splat(low);
      each([&](Vec& sum, Index, Index) INLINE_LAMBDA { sum = at_least(sum, lowest); });
    } else if (clamps) {
      const Vec lowest = splat(low), highest = splat(high);
      each([&](Vec& sum, Index, Index) INLINE_LAMBDA { sum = clamp(sum, lowest, highest); });
    } else if (slope) {
      each([&](Vec& sum, Index, Index c) INLINE_LAMBDA { sum = sum > 0 ? sum : sum * load(slope + c, lanes); });
    } else if (swishes) {
      each([&](Vec& sum, Index, Index) INLINE_LAMBDA { sum = hard_swish(sum); });
    }
    float* const to = out;  // as locals, they need not be read again after each store
    const Index step = pitch;
    if (adds) each([&](Vec& sum, Index pixel, Index c) INLINE_LAMBDA { sum += load(to + pixel * step + c, lanes); });
    each([&](Vec& sum, Index pixel, Index c) INLINE_LAMBDA { store(to + pixel * step + c, sum, lanes); });
  }

  template <class Lanes>
  INLINE void finish(Vec sum, Index pixel, Index channel, Lanes lanes) const {
    finish_all(lanes, [&](auto visit) INLINE_LAMBDA { visit(sum, pixel, channel); });
  }
};

}  // namespace addback::ISA
