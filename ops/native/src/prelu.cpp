// PReLU over memory shaped (rows, channels). It selects, so a slope never meets a positive value.
#include "channel_sums.h"

namespace addback::ISA {
namespace {

struct Forward : Routine {
  struct Parameters : Fields {
    Index NAMED(rows), NAMED(channels);
    bool NAMED(adds);
  };
  struct Operands : Fields {
    Input NAMED(data), NAMED(slopes);
    Output NAMED(out);
  };

  explicit Forward(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    parallel_for(p_.rows, p_.rows * p_.channels, [&](Index begin, Index end) {
      const Parameters p = p_;  // a member would be loaded again after every store
      const float *data = frame[at_.data], *slopes = frame[at_.slopes];
      float* out = frame[at_.out];
      for (Index first = begin * p.channels; first < end * p.channels; first += p.channels)
        for_vectors(0, p.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
          const Vec x = load(data + first + c, lanes), y = x > 0 ? x : x * load(slopes + c, lanes);
          store(out + first + c, p.adds ? load(out + first + c, lanes) + y : y, lanes);
        });
    });
  }

  const Parameters p_;
  const Operands at_;
};

struct Backward : ChannelSums {
  struct Operands : Fields {
    Input NAMED(grad), NAMED(data), NAMED(slopes);
    Output NAMED(data_grad), NAMED(slopes_grad);
  };

  Backward(const ChannelParameters& p, Given& given) : ChannelSums(p), at_{given} {}

  void run(const Frame& frame) const override {
    in_crews(threads_, false, [&](Crew crew) {
      const float *grad = frame[at_.grad], *data = frame[at_.data], *slopes = frame[at_.slopes];
      float *out = frame[at_.data_grad], *recent = floats(frame, crew.number, 0);
      double* sums = doubles(frame, crew.number, 0);
      std::fill_n(sums, channels_, 0.);
      for_blocks(rows_of(crew, crew.number), chunk_, [&](Range rows) {
        sum_rows(rows, recent, [=](Index at, Index c, auto lanes) INLINE_LAMBDA {
          const Vec g = load(grad + at, lanes), x = load(data + at, lanes);
          store(out + at, x > 0 ? g : x <= 0 ? g * load(slopes + c, lanes) : x, lanes);  // else NaN
          return x > 0 ? Vec{} : g * x;
        });
        for (Index c = 0; c < channels_; ++c) sums[c] += recent[c];
      });
#pragma omp barrier
      if (crew.number == 0)
        for (Index c = 0; c < channels_; ++c) frame[at_.slopes_grad][c] = total(frame, crew, 0, c);
    });
  }

  const Operands at_;
};

}  // namespace

RoutinePtr prelu(const std::string& name, Given& given) {
  if (name == "prelu") return std::make_shared<Forward>(given);
  if (name == "prelu_backward") return std::make_shared<Backward>(ChannelParameters{given}, given);
  return nullptr;
}

}  // namespace addback::ISA
