// BatchNorm with a residual and a clamp, over memory shaped (rows, channels):
// y = clamp((x - mean) * gamma / sqrt(var + eps) + beta + residual).
// Training takes two passes forward and two backward, which is the least that the statistics allow.
#include <cmath>

#include "channel_sums.h"

namespace addback::ISA {
namespace {

// Hands out a frame's arguments in order.
class Arguments {
 public:
  explicit Arguments(const Frame& frame) : frame_(frame) {}
  float* next(bool present = true) { return present ? frame_.at(position_++) : nullptr; }

 private:
  const Frame& frame_;
  int position_ = 0;
};

class Norm : public ChannelSums {
 protected:
  explicit Norm(const Settings& s)
      : ChannelSums(s), eps_(s.number("eps")), low_(s.number("low")), high_(s.number("high")),
        fix_gamma_(s.flag("fix_gamma")), of_batch_(s.flag("of_batch")), residual_(s.flag("residual")) {}

  double inverse_deviation(float var) const { return 1 / std::sqrt(var + eps_); }
  float scale(const float* gamma, Index c, float var) const {
    return (fix_gamma_ ? 1 : gamma[c]) * inverse_deviation(var);
  }
  // Backward calls this too, and so finds exactly the elements that forward clamped.
  static INLINE Vec affine(Vec centred, Vec scale, Vec beta) { return centred * scale + beta; }

  double eps_;
  float low_, high_;
  bool fix_gamma_, of_batch_, residual_;
};

class Forward : public Norm {
 public:
  explicit Forward(const Settings& s)
      : Norm(s), momentum_(s.number("momentum")), gives_statistics_(s.flag("statistics")), adds_(s.flag("adds")) {}

  void run(const Frame& frame) const override {
    Arguments args(frame);
    const float *x = args.next(), *gamma = args.next(), *beta = args.next();
    const float *old_mean = args.next(), *old_var = args.next(), *residual = args.next(residual_);
    float *y = args.next(), *mean_out = args.next(gives_statistics_), *var_out = args.next(gives_statistics_);
    float *new_mean = args.next(of_batch_), *new_var = args.next(of_batch_);
    in_crews(threads_, false, [&](Crew crew) {
      float *mean = floats(frame, crew.number, 2), *var = floats(frame, crew.number, 3);
      float* scales = floats(frame, crew.number, 4);
      if (of_batch_) {
        measure(frame, crew, x, mean, var);
      } else {
        std::copy_n(old_mean, channels_, mean), std::copy_n(old_var, channels_, var);
      }
      for (Index c = 0; c < channels_; ++c) scales[c] = scale(gamma, c, var[c]);
      for (Index c = 0; c < channels_ && crew.number == 0; ++c) {
        put(mean_out, c, mean[c], false), put(var_out, c, var[c], false);
        put(new_mean, c, old_mean[c] * momentum_ + mean[c] * (1 - momentum_), false);
        put(new_var, c, old_var[c] * momentum_ + var[c] * (1 - momentum_), false);
      }
      apply(rows_of(crew, crew.number), x, mean, scales, beta, residual, y);
    });
  }

 private:
  // Each chunk is centred on its own mean while it is in cache, and then merged with the others:
  // as exact as two passes over the memory.
  void measure(const Frame& frame, const Crew& crew, const float* x, float* mean, float* var) const {
    double *means = doubles(frame, crew.number, 0), *squares = doubles(frame, crew.number, 1);
    float *centre = floats(frame, crew.number, 0), *spread = floats(frame, crew.number, 1);
    std::fill_n(means, channels_, 0.), std::fill_n(squares, channels_, 0.);
    const Range mine = rows_of(crew, crew.number);
    for_blocks(mine, chunk_, [&](Range rows) {
      sum_rows(rows, centre, [&](Index at, Index, auto lanes) { return load(x + at, lanes); });
      for (Index c = 0; c < channels_; ++c) centre[c] /= rows.size();
      sum_rows(rows, spread, [&](Index at, Index c, auto lanes) {
        const Vec centred = load(x + at, lanes) - load(centre + c);
        return centred * centred;
      });
      const double share = double(rows.size()) / (rows.end - mine.begin), before = rows.begin - mine.begin;
      for (Index c = 0; c < channels_; ++c) {
        const double gap = centre[c] - means[c];
        means[c] += gap * share;
        squares[c] += spread[c] + gap * gap * share * before;
      }
    });
#pragma omp barrier
    for (Index c = 0; c < channels_; ++c) {
      double overall = 0, sum = total(frame, crew, 1, c);
      for (int t = 0; t < crew.count; ++t) overall += doubles(frame, t, 0)[c] * rows_of(crew, t).size() / rows_;
      for (int t = 0; t < crew.count; ++t) {
        const double gap = doubles(frame, t, 0)[c] - overall;
        sum += gap * gap * rows_of(crew, t).size();
      }
      mean[c] = overall, var[c] = sum / rows_;
    }
  }

  void apply(Range rows, const float* x, const float* mean, const float* scales, const float* beta,
             const float* residual, float* y) const {
    const Vec low = splat(low_), high = splat(high_);
    const Index channels = channels_;
    const bool adds = adds_;
    for (Index row = rows.begin; row < rows.end; ++row)
      for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
        const Index at = row * channels + c;
        Vec value = affine(load(x + at, lanes) - load(mean + c, lanes), load(scales + c, lanes), load(beta + c, lanes));
        if (residual) value += load(residual + at, lanes);
        value = clamp(value, low, high);
        store(y + at, adds ? value + load(y + at, lanes) : value, lanes);
      });
  }

  double momentum_;
  bool gives_statistics_, adds_;
};

enum class Gate { kNone, kRelu, kClip };

// With a residual, the first pass stores the gated gradient, which is the residual's own.
template <Gate kGate, bool kResidual>
class Backward : public Norm {
 public:
  explicit Backward(const Settings& s) : Norm(s), adds_(s.integers("adds")), gives_(s.integers("gives")) {}

  void run(const Frame& frame) const override {
    Arguments args(frame);
    const float *grad = args.next(), *x = args.next(), *gamma = args.next(), *beta = args.next(kGate != Gate::kNone);
    const float *mean = args.next(), *var = args.next(), *y = args.next(kResidual && kGate != Gate::kNone);
    float *dx = args.next(gives_[0]), *dgamma = args.next(gives_[1]), *dbeta = args.next(gives_[2]);
    float* dresidual = args.next(kResidual);
    in_crews(threads_, false, [&](Crew crew) {
      float *scales = floats(frame, crew.number, 2), *offset = floats(frame, crew.number, 3);
      float* slope = floats(frame, crew.number, 4);
      for (Index c = 0; c < channels_; ++c) scales[c] = scale(gamma, c, var[c]);
      const Operands in{grad, x, y, mean, scales, beta, splat(low_), splat(high_)};
      reduce(frame, crew, in, dresidual);
#pragma omp barrier
      for (Index c = 0; c < channels_; ++c) {
        const double inverse = inverse_deviation(var[c]), for_beta = total(frame, crew, 0, c);
        const double for_gamma = total(frame, crew, 1, c) * inverse;
        offset[c] = for_beta / rows_, slope[c] = for_gamma * inverse / rows_;
        if (crew.number == 0) put(dgamma, c, fix_gamma_ ? 0 : for_gamma, adds_[1]), put(dbeta, c, for_beta, adds_[2]);
      }
      if (dx) spread(rows_of(crew, crew.number), in, dresidual, offset, slope, dx);
    });
  }

 private:
  struct Operands {
    const float *grad, *x, *y, *mean, *scales, *beta;
    Vec low, high;

    template <class Lanes>
    INLINE Vec centred(Index at, Index c, Lanes lanes) const { return load(x + at, lanes) - load(mean + c, lanes); }

    // The gradient before the clamp, as the unfused operators give it, NaN included.
    template <class Lanes>
    INLINE Vec gated(Vec centred, Index at, Index c, Lanes lanes) const {
      const Vec given = load(grad + at, lanes);
      if constexpr (kGate == Gate::kNone) return given;
      const Vec value = kResidual ? load(y + at, lanes) : affine(centred, load(scales + c, lanes), load(beta + c, lanes));
      if constexpr (kGate == Gate::kClip) return (value >= low) & (value <= high) ? given : Vec{};
      return value > 0 ? given : clamp(value, low, high);
    }
  };

  void reduce(const Frame& frame, const Crew& crew, const Operands in, float* dresidual) const {
    double *plain = doubles(frame, crew.number, 0), *weighted = doubles(frame, crew.number, 1);
    float *sums = floats(frame, crew.number, 0), *products = floats(frame, crew.number, 1);
    std::fill_n(plain, channels_, 0.), std::fill_n(weighted, channels_, 0.);
    const Index channels = channels_;
    for_blocks(rows_of(crew, crew.number), chunk_, [&](Range rows) {
      std::fill_n(sums, stride_, 0.f), std::fill_n(products, stride_, 0.f);
      for_rows(rows, [&](auto count, Index at, Index c, auto lanes) INLINE_LAMBDA {
        Vec sum = load(sums + c), product = load(products + c);
        for (int i = 0; i < count(); ++i, at += channels) {
          const Vec centred = in.centred(at, c, lanes), gated = in.gated(centred, at, c, lanes);
          if constexpr (kResidual) store(dresidual + at, gated, lanes);
          sum += gated, product += gated * centred;
        }
        store(sums + c, sum), store(products + c, product);
      });
      for (Index c = 0; c < channels; ++c) plain[c] += sums[c], weighted[c] += products[c];
    });
  }

  void spread(Range rows, const Operands in, const float* dresidual, const float* offset, const float* slope, float* dx) const {
    const Index channels = channels_;
    const bool adds = adds_[0], of_batch = of_batch_;
    for (Index row = rows.begin; row < rows.end; ++row)
      for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
        const Index at = row * channels + c;
        const Vec centred = in.centred(at, c, lanes);
        Vec value = kResidual ? load(dresidual + at, lanes) : in.gated(centred, at, c, lanes);
        if (of_batch) value = value - load(offset + c, lanes) - centred * load(slope + c, lanes);
        value *= load(in.scales + c, lanes);
        store(dx + at, adds ? value + load(dx + at, lanes) : value, lanes);
      });
  }

  std::vector<Index> adds_, gives_;
};

template <Gate kGate>
RoutinePtr backward(const Settings& settings) {
  if (settings.flag("residual")) return std::make_shared<Backward<kGate, true>>(settings);
  return std::make_shared<Backward<kGate, false>>(settings);
}

}  // namespace

RoutinePtr batch_norm(const std::string& name, const Settings& settings) {
  if (name == "batch_norm") return std::make_shared<Forward>(settings);
  if (name == "batch_norm_backward") return backward<Gate::kNone>(settings);
  if (name == "batch_norm_relu_backward") return backward<Gate::kRelu>(settings);
  if (name == "batch_norm_clip_backward") return backward<Gate::kClip>(settings);
  return nullptr;
}

}  // namespace addback::ISA
