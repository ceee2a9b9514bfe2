// What happens to a convolution's sums on their way to memory:
// out = activation(sum + bias + residual), or out += the same.
#pragma once

#include "kernel.h"

namespace addback::ISA {

struct Epilogue {
  const float *bias, *residual, *slope;  // null if absent; `slope` scales what is negative
  float* out;
  bool adds, clamps;
  float low, high;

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

// A convolution's arguments are data, weights, whichever of bias, residual and slope it has, and out.
class EpilogueSettings {
 public:
  explicit EpilogueSettings(const Settings& s)
      : bias_(s.flag("bias")), residual_(s.flag("residual")), slope_(s.flag("slope")),
        adds_(s.flag("adds")), low_(s.number("low")), high_(s.number("high")) {}

  Epilogue on(const Frame& frame) const {
    int position = 2;
    auto next = [&](bool present) { return present ? frame.at(position++) : nullptr; };
    const bool clamps = low_ > -kInfinity || high_ < kInfinity;
    return {next(bias_), next(residual_), next(slope_), next(true), adds_, clamps, low_, high_};
  }

 private:
  bool bias_, residual_, slope_, adds_;
  float low_, high_;
};

}  // namespace addback::ISA
