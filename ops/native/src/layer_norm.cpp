// LayerNorm along the rows of memory shaped (rows, channels).
#include <cmath>

#include "channel_sums.h"
#include "lines.h"
#include "writing.h"

namespace addback::ISA {
namespace {

struct Parameters : ChannelParameters {
  float NAMED(eps);
  bool NAMED(adds);
};

struct Pair {
  Vec first, second;

  INLINE void operator+=(Pair other) { first += other.first, second += other.second; }
};

struct Means {
  float first, second;
};

// The means of both parts of term(position, lanes) in one pass: float32 within runs, float64 across them.
template <class Term>
INLINE Means means_of(Index size, Term term) {
  const auto add = [](Vec a, Vec b) INLINE_LAMBDA { return a + b; };
  double first = 0, second = 0;
  for (Index i = 0; i < size;) {
    const Index end = std::min(i + 4 * kRun * kLanes, size);
    Pair a{}, b{}, c{}, d{};
    for (; i + 4 * kLanes <= end; i += 4 * kLanes)
      a += term(i, Whole{}), b += term(i + kLanes, Whole{}), c += term(i + 2 * kLanes, Whole{}), d += term(i + 3 * kLanes, Whole{});
    for (; i + kLanes <= end; i += kLanes) a += term(i, Whole{});
    if (i < end) {
      Mask numbers;
      for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
      const Part part{static_cast<int>(end - i)};
      const Pair rest = term(i, part);
      b += Pair{numbers < part.count ? rest.first : Vec{}, numbers < part.count ? rest.second : Vec{}};
      i = end;
    }
    a += b, c += d, a += c;
    first += across_lanes(a.first, add)[0], second += across_lanes(a.second, add)[0];
  }
  const double share = 1. / size;
  return {static_cast<float>(first * share), static_cast<float>(second * share)};
}

// Standardizes the values of one row.
struct Standard {
  static constexpr Index kFew = 16;
  float centre, rest, inverse;  // the mean is centre + rest

  Standard() = default;
  // Distances from a guess give the variance in one pass, and exactly if the guess is within a
  // deviation of the mean. That of the first few values seldom fails.
  INLINE Standard(const float* data, Index size, float eps) {
    centre = size < kFew ? mean_of(data, size) : mean_of(data, kFew);
    float variance;
    for (int attempt = 0;; ++attempt) {
      const Means means = means_of(size, [data, guess = centre](Index i, auto lanes) INLINE_LAMBDA {
        const Vec distance = load(data + i, lanes) - guess;
        return Pair{distance, distance * distance};
      });
      rest = means.first;
      // Beside a huge value both squares overflow.
      variance = means.second < kInfinity ? std::max(means.second - rest * rest, 0.f) : means.second;
      if ((rest * rest <= variance && variance < kInfinity) || attempt == 2) break;
      centre = attempt == 0 ? mean_of(data, size) : centre + rest;
    }
    inverse = 1 / std::sqrt(variance + eps);
  }

  INLINE Vec operator()(Vec x) const { return (x - centre - rest) * inverse; }

 private:
  static INLINE float mean_of(const float* data, Index size) {
    return Row{0, size}.sum([=](Index i, auto lanes) INLINE_LAMBDA { return load(data + i, lanes); })[0] / size;
  }
};

struct Forward : Routine {
  struct Operands : Fields {
    Input NAMED(data), NAMED(gamma), NAMED(beta);
    Output NAMED(out);
  };

  explicit Forward(Given& given) : p_{given}, at_{given} { pieces = p_.rows; }

  void run(const Frame& frame) const override {
    parallel_for(p_.rows, 2 * p_.rows * p_.channels, [&](Index begin, Index end) {
      const float *gamma = frame[at_.gamma], *beta = frame[at_.beta];
      const Index size = p_.channels;
      const bool adds = p_.adds;
      // Short rows wait for the root, unless several are under way.
      constexpr Index kGroup = 8;
      const Index group = size <= 256 ? kGroup : 1;
      Standard standards[kGroup];
      for (Index row = begin, member = 0; row < end; ++row, member = member + 1 < group ? member + 1 : 0) {
        const float* data = frame[at_.data] + row * size;
        float* out = frame[at_.out] + row * size;
        if (member == 0)
          for (Index i = 0; i < std::min(group, end - row); ++i) standards[i] = Standard(data + i * size, size, p_.eps);
        const Standard standard = standards[member];
        const Index ahead = row + 1 < end ? size : 0;
        for_vectors(0, size, [&](Index c, auto lanes) INLINE_LAMBDA {
          __builtin_prefetch(data + ahead + c);
          store_or_add(out + c, standard(load(data + c, lanes)) * load(gamma + c, lanes) + load(beta + c, lanes), lanes, adds);
        });
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

struct BackwardParameters : Parameters {
  bool NAMED(adds_gamma), NAMED(adds_beta);
};

struct Backward : ChannelSums {
  struct Operands : Fields {
    Input NAMED(grad), NAMED(data), NAMED(gamma);
    Output NAMED(data_grad), NAMED(gamma_grad), NAMED(beta_grad);
  };

  Backward(const BackwardParameters& p, Given& given) : ChannelSums(p), p_(p), at_{given} { pieces = p.rows; }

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
        put(frame[at_.gamma_grad], c, total(frame, crew, 0, c), p_.adds_gamma);
        put(frame[at_.beta_grad], c, total(frame, crew, 1, c), p_.adds_beta);
      }
    });
  }

  void one_row(const Frame& frame, Index number, float* for_gamma, float* for_beta) const {
    const Index size = channels_, first = number * size, ahead = number + 1 < rows_ ? size : 0;
    const float *grad = frame[at_.grad] + first, *data = frame[at_.data] + first, *gamma = frame[at_.gamma];
    float* out = frame[at_.data_grad] + first;
    const bool adds = p_.adds;
    const Standard standard(data, size, p_.eps);
    const Means means = means_of(size, [&](Index c, auto lanes) INLINE_LAMBDA {
      __builtin_prefetch(data + ahead + c);
      const Vec g = load(grad + c, lanes), product = g * standard(load(data + c, lanes)), factor = load(gamma + c, lanes);
      store(for_beta + c, load(for_beta + c) + g);
      store(for_gamma + c, load(for_gamma + c) + product);
      return Pair{g * factor, product * factor};
    });
    for_vectors(0, size, [&](Index c, auto lanes) INLINE_LAMBDA {
      __builtin_prefetch(grad + ahead + c);
      const Vec scaled = load(grad + c, lanes) * load(gamma + c, lanes);
      store_or_add(out + c, (scaled - means.first - standard(load(data + c, lanes)) * means.second) * standard.inverse, lanes, adds);
    });
  }

  const BackwardParameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr layer_norm(const std::string& name, Given& given) {
  if (name == "layer_norm") return std::make_shared<Forward>(given);
  if (name == "layer_norm_backward") return std::make_shared<Backward>(BackwardParameters{given}, given);
  return nullptr;
}

}  // namespace addback::ISA
