// A bias's gradient: the output's, summed for each channel.
#include "channel_sums.h"

namespace addback::ISA {
namespace {

struct BiasGradient : ChannelSums {
  explicit BiasGradient(const Settings& s) : ChannelSums(s), adds(s.flag("adds")) {}

  void run(const Frame& frame) const override {
    const float* grad = frame.at(0);
    in_crews(threads_, false, [&](Crew crew) {
      double* sums = doubles(frame, crew.number, 0);
      float* recent = floats(frame, crew.number, 0);
      std::fill_n(sums, channels_, 0.);
      for_blocks(rows_of(crew, crew.number), chunk_, [&](Range rows) {
        sum_rows(rows, recent, [&](Index at, Index, auto lanes) { return load(grad + at, lanes); });
        for (Index c = 0; c < channels_; ++c) sums[c] += recent[c];
      });
#pragma omp barrier
      if (crew.number == 0)
        for (Index c = 0; c < channels_; ++c) put(frame.at(1), c, total(frame, crew, 0, c), adds);
    });
  }

  bool adds;
};

}  // namespace

RoutinePtr bias_gradient(const std::string& name, const Settings& settings) {
  return name == "bias_gradient" ? std::make_shared<BiasGradient>(settings) : nullptr;
}

}  // namespace addback::ISA
