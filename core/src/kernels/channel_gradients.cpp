// The gradients of parameters that have one value for each channel.
#include "channel_sums.h"

namespace addback::ISA {
namespace {

class ChannelGradient : public ChannelSums {
 protected:
  using ChannelSums::ChannelSums;

  // result[c] = or += the sum over all rows of term(offset, c, lanes).
  template <class Term>
  void sum_into(const Frame& frame, float* result, bool adds, Term term) const {
    in_crews(threads_, false, [&](Crew crew) {
      double* sums = doubles(frame, crew.number, 0);
      float* recent = floats(frame, crew.number, 0);
      std::fill_n(sums, channels_, 0.);
      for_blocks(rows_of(crew, crew.number), chunk_, [&](Range rows) {
        sum_rows(rows, recent, term);
        for (Index c = 0; c < channels_; ++c) sums[c] += recent[c];
      });
#pragma omp barrier
      if (crew.number == 0)
        for (Index c = 0; c < channels_; ++c) put(result, c, total(frame, crew, 0, c), adds);
    });
  }
};

struct Bias : ChannelGradient {
  explicit Bias(const Settings& s) : ChannelGradient(s), adds(s.flag("adds")) {}

  void run(const Frame& frame) const override {
    const float* grad = frame.at(0);
    sum_into(frame, frame.at(1), adds, [=](Index at, Index, auto lanes) { return load(grad + at, lanes); });
  }

  bool adds;
};

// The arguments are the output's gradient, the data and the slopes, then the gradients of those two.
struct Prelu : ChannelGradient {
  explicit Prelu(const Settings& s) : ChannelGradient(s), adds(s.integers("adds")) {}

  void run(const Frame& frame) const override {
    const float *grad = frame.at(0), *x = frame.at(1), *slopes = frame.at(2);
    float* dx = frame.at(3);
    sum_into(frame, frame.at(4), adds[1], [=, adds_to_data = adds[0]](Index at, Index c, auto lanes) {
      const Vec given = load(grad + at, lanes), value = load(x + at, lanes);
      const Vec passed = value > 0 ? given : given * load(slopes + c, lanes);
      store(dx + at, adds_to_data ? passed + load(dx + at, lanes) : passed, lanes);
      return value > 0 ? Vec{} : given * value;
    });
  }

  std::vector<Index> adds;
};

}  // namespace

RoutinePtr channel_gradients(const std::string& name, const Settings& settings) {
  if (name == "bias_gradient") return std::make_shared<Bias>(settings);
  if (name == "prelu_backward") return std::make_shared<Prelu>(settings);
  return nullptr;
}

}  // namespace addback::ISA
