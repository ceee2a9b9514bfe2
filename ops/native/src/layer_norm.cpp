// LayerNorm along the rows of memory shaped (rows, channels).
#include <cmath>

#include "channel_sums.h"
#include "lines.h"

namespace addback::ISA {
namespace {

struct Parameters : ChannelParameters {
  float NAMED(eps);
};

// Standardizes the values of one row.
struct Standard {
  Vec mean, rest, inverse;  // `rest` is what rounding took from the mean

  INLINE Standard(const float* data, Index size, float eps) {
    const Row row{0, size};
    const float share = 1. / size;
    const Vec rough = share * row.sum([=](Index i, auto lanes) INLINE_LAMBDA { return load(data + i, lanes); });
    const Vec fine = share * row.sum([=](Index i, auto lanes) INLINE_LAMBDA { return load(data + i, lanes) - rough; });
    mean = rough + fine, rest = fine - (mean - rough);
    const Vec squares = row.sum([=, mean = mean](Index i, auto lanes) INLINE_LAMBDA {
      const Vec centred = load(data + i, lanes) - mean;
      return centred * centred;
    });
    // Wherever `rest` matters its square is small enough, but beside a huge value it would overflow.
    const float mean_square = share * squares[0];
    const float variance = mean_square < kInfinity ? std::max(mean_square - rest[0] * rest[0], 0.f) : mean_square;
    inverse = splat(1 / std::sqrt(variance + eps));
  }

  INLINE Vec operator()(Vec x) const { return (x - mean - rest) * inverse; }
};

struct Forward : Routine {
  struct Operands : Fields {
    Input NAMED(data), NAMED(gamma), NAMED(beta);
    Output NAMED(out);
  };

  explicit Forward(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    parallel_for(p_.rows, 2 * p_.rows * p_.channels, [&](Index begin, Index end) {
      const float *gamma = frame[at_.gamma], *beta = frame[at_.beta];
      const Index size = p_.channels;
      for (Index row = begin; row < end; ++row) {
        const float* data = frame[at_.data] + row * size;
        float* out = frame[at_.out] + row * size;
        const Standard standard(data, size, p_.eps);
        const Index ahead = row + 1 < end ? size : 0;
        for_vectors(0, size, [&](Index c, auto lanes) INLINE_LAMBDA {
          __builtin_prefetch(data + ahead + c);
          store(out + c, standard(load(data + c, lanes)) * load(gamma + c, lanes) + load(beta + c, lanes), lanes);
        });
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

struct Backward : ChannelSums {
  struct Operands : Fields {
    Input NAMED(grad), NAMED(data), NAMED(gamma);
    Output NAMED(data_grad), NAMED(gamma_grad), NAMED(beta_grad);
  };

  Backward(const Parameters& p, Given& given) : ChannelSums(p), eps_(p.eps), at_{given} {}

  void run(const Frame& frame) const override {
    in_crews(threads_, false, [&](Crew crew) {
      for (int which : {0, 1}) std::fill_n(doubles(frame, crew.number, which), channels_, 0.);
      for_blocks(rows_of(crew, crew.number), kRun, [&](Range rows) {
        for (int which : {0, 1}) std::fill_n(floats(frame, crew.number, which), stride_, 0.f);
        for (Index row = rows.begin; row < rows.end; ++row)
          one_row(frame, row, floats(frame, crew.number, 0), floats(frame, crew.number, 1));
        for (int which : {0, 1}) {
          double* sums = doubles(frame, crew.number, which);
          const float* recent = floats(frame, crew.number, which);
          for (Index c = 0; c < channels_; ++c) sums[c] += recent[c];
        }
      });
#pragma omp barrier
      const Range own = Range{0, channels_}.piece(crew.number, crew.count);
      for (Index c = own.begin; c < own.end; ++c) {
        frame[at_.gamma_grad][c] = total(frame, crew, 0, c);
        frame[at_.beta_grad][c] = total(frame, crew, 1, c);
      }
    });
  }

  void one_row(const Frame& frame, Index number, float* for_gamma, float* for_beta) const {
    const Row row{0, channels_};
    const Index first = number * row.size;
    const float *grad = frame[at_.grad] + first, *data = frame[at_.data] + first, *gamma = frame[at_.gamma];
    float* out = frame[at_.data_grad] + first;
    const Standard standard(data, row.size, eps_);
    const float share = 1. / row.size;
    const Vec shift = share * row.sum([&](Index c, auto lanes) INLINE_LAMBDA {
      const Vec g = load(grad + c, lanes);
      store(for_beta + c, load(for_beta + c) + g);
      return g * load(gamma + c, lanes);
    });
    const Vec tilt = share * row.sum([&](Index c, auto lanes) INLINE_LAMBDA {
      const Vec product = load(grad + c, lanes) * standard(load(data + c, lanes));
      store(for_gamma + c, load(for_gamma + c) + product);
      return product * load(gamma + c, lanes);
    });
    row.each([&](Index c, auto lanes) INLINE_LAMBDA {
      const Vec scaled = load(grad + c, lanes) * load(gamma + c, lanes);
      store(out + c, (scaled - shift - standard(load(data + c, lanes)) * tilt) * standard.inverse, lanes);
    });
  }

  const float eps_;
  const Operands at_;
};

}  // namespace

RoutinePtr layer_norm(const std::string& name, Given& given) {
  if (name == "layer_norm") return std::make_shared<Forward>(given);
  if (name == "layer_norm_backward") return std::make_shared<Backward>(Parameters{given}, given);
  return nullptr;
}

}  // namespace addback::ISA
