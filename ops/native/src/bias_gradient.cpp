// A bias's gradient: the output's, summed for each channel.
#include "channel_sums.h"

namespace addback::ISA {
namespace {

struct Parameters : ChannelParameters {
  bool NAMED(adds);
};

struct Operands : Fields {
  Input NAMED(grad);
  Output NAMED(out);
};

struct BiasGradient : ChannelSums {
  BiasGradient(const Parameters& p, const Operands& at) : ChannelSums(p), adds(p.adds), operands(at) {}

  void run(const Frame& frame) const override {
    const float* grad = frame[operands.grad];
    in_crews(threads_, false, [&](Crew crew) {
      double* sums = doubles(frame, crew.number, 0);
      float* recent = floats(frame, crew.number, 0);
      std::fill_n(sums, channels_, 0.);
      for_blocks(rows_of(crew, crew.number), chunk_, [&](Range rows) {
        sum_rows(rows, recent, [&](Index at, Index, auto lanes) { return fetch_later(grad + at), load(grad + at, lanes); });
        for (Index c = 0; c < channels_; ++c) sums[c] += recent[c];
      });
#pragma omp barrier
      if (crew.number == 0)
        for (Index c = 0; c < channels_; ++c) put(frame[operands.out], c, total(frame, crew, 0, c), adds);
    });
  }

  const bool adds;
  const Operands operands;
};

}  // namespace

RoutinePtr bias_gradient(const std::string& name, Given& given) {
  return name == "bias_gradient" ? std::make_shared<BiasGradient>(Parameters{given}, Operands{given}) : nullptr;
}

}  // namespace addback::ISA
