// BatchNorm with a residual and a clamp or a hard swish, over memory shaped (rows, channels):
// y = clamp((x - mean) * gamma / sqrt(var + eps) + beta + residual).
// Training takes two passes forward and two backward, which is the least that the statistics allow.
#include <cmath>

#include "channel_sums.h"
#include "hard_swish.h"

namespace addback::ISA {
namespace {

struct NormParameters : ChannelParameters {
  double NAMED(eps);
  float NAMED(low), NAMED(high);
  bool NAMED(fix_gamma);
  bool NAMED(of_batch);  // whether the statistics are the batch's, and not the moving ones
};

template <class Parameters, class Operands>
class Norm : public ChannelSums {
 public:
  Norm(const Parameters& p, const Operands& at) : ChannelSums(p), p_(p), at_(at) {}

 protected:
  double inverse_deviation(float var) const { return 1 / std::sqrt(var + p_.eps); }
  float scale(const float* gamma, Index c, float var) const {
    return (p_.fix_gamma ? 1 : gamma[c]) * inverse_deviation(var);
  }
  Range channels_of(const Crew& crew) const {
    const Range lines = Range{0, ceil_div(channels_, kLine)}.piece(crew.number, crew.count);
    return {lines.begin * kLine, std::min(lines.end * kLine, channels_)};
  }
  // Backward calls this too, and so finds exactly the elements that forward clamped.
  static INLINE Vec affine(Vec centred, Vec scale, Vec beta) { return centred * scale + beta; }

  const Parameters p_;
  const Operands at_;
};

struct ForwardParameters : NormParameters {
  double NAMED(momentum);
  bool NAMED(adds), NAMED(swishes);
  Index NAMED(pitch);  // floats from one row of the data to the next
};

struct ForwardOperands : Fields {
  Input NAMED(data), NAMED(gamma), NAMED(beta), NAMED(moving_mean), NAMED(moving_var);
  OptionalInput NAMED(residual);
  Output NAMED(out);
  OptionalOutput NAMED(mean), NAMED(var), NAMED(new_moving_mean), NAMED(new_moving_var);
};

class Forward : public Norm<ForwardParameters, ForwardOperands> {
 public:
  Forward(const ForwardParameters& p, const ForwardOperands& at) : Norm(p, at) {
    require(p.pitch == channels_ || (p.pitch > channels_ && !p.of_batch), "only moving statistics allow gaps between rows");
    pieces = rows_;
  }

  void run(const Frame& frame) const override {
    const float *x = frame[at_.data], *gamma = frame[at_.gamma];
    const float *old_mean = frame[at_.moving_mean], *old_var = frame[at_.moving_var];
    float *mean_out = frame[at_.mean], *var_out = frame[at_.var];
    float *new_mean = frame[at_.new_moving_mean], *new_var = frame[at_.new_moving_var];
    in_crews(threads_, false, [&](Crew crew) {
      // Each thread finishes the batch's statistics for its own channels, where all then read them.
      const int owner = p_.of_batch ? 0 : crew.number;
      const Range mine = p_.of_batch ? channels_of(crew) : Range{0, channels_};
      float *mean = floats(frame, owner, 2), *var = floats(frame, owner, 3), *scales = floats(frame, owner, 4);
      if (p_.of_batch) {
        measure(frame, crew, x), merge(frame, crew, mine, mean, var);
      } else {
        std::copy_n(old_mean, channels_, mean), std::copy_n(old_var, channels_, var);
      }
      for (Index c = mine.begin; c < mine.end; ++c) scales[c] = scale(gamma, c, var[c]);
      for (Index c = mine.begin; c < mine.end && owner == 0 && (mean_out || var_out || new_mean || new_var); ++c) {
        put(mean_out, c, mean[c], false), put(var_out, c, var[c], false);
        put(new_mean, c, old_mean[c] * p_.momentum + mean[c] * (1 - p_.momentum), false);
        put(new_var, c, old_var[c] * p_.momentum + var[c] * (1 - p_.momentum), false);
      }
      if (p_.of_batch) {
#pragma omp barrier
      }
      apply(rows_of(crew, crew.number), x, mean, scales, frame[at_.beta], frame[at_.residual], frame[at_.out]);
    });
  }

 private:
  // Each chunk is centred on its own mean while it is in cache, and then merged with the others:
  // as exact as two passes over the memory.
  void measure(const Frame& frame, const Crew& crew, const float* x) const {
    double *means = doubles(frame, crew.number, 0), *squares = doubles(frame, crew.number, 1);
    float *centre = floats(frame, crew.number, 0), *spread = floats(frame, crew.number, 1);
    std::fill_n(means, channels_, 0.), std::fill_n(squares, channels_, 0.);
    const Range mine = rows_of(crew, crew.number);
    for_blocks(mine, chunk_, [&](Range rows) {
      // Each of the two passes fetches half of the next chunk.
      const Index begin = rows.begin * channels_, end = rows.end * channels_;
      auto fetch_next = [=](Index at, Index start) INLINE_LAMBDA { __builtin_prefetch(x + end + ((at - start) >> 1), 0, 2); };
      sum_rows(rows, centre, [&](Index at, Index, auto lanes) { return fetch_next(at, begin), load(x + at, lanes); });
      for (Index c = 0; c < channels_; ++c) centre[c] /= rows.size();
      sum_rows(rows, spread, [&](Index at, Index c, auto lanes) {
        fetch_next(at, begin - (end - begin));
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
  }

  // The same merge of all the threads' sums, into those of the first.
  void merge(const Frame& frame, const Crew& crew, Range channels, float* mean, float* var) const {
#pragma omp barrier
    double *means = doubles(frame, 0, 0), *squares = doubles(frame, 0, 1);
    for (int thread = 1; thread < crew.count; ++thread) {
      const double *its_means = doubles(frame, thread, 0), *its_squares = doubles(frame, thread, 1);
      const Range rows = rows_of(crew, thread);
      const double share = double(rows.size()) / rows.end, before = rows.begin;
      for (Index c = channels.begin; c < channels.end; ++c) {
        const double gap = its_means[c] - means[c];
        means[c] = means[c] * (1 - share) + its_means[c] * share;
        squares[c] += its_squares[c] + gap * gap * share * before;
      }
    }
    for (Index c = channels.begin; c < channels.end; ++c) mean[c] = means[c], var[c] = squares[c] / rows_;
  }

  void apply(Range rows, const float* x, const float* mean, const float* scales, const float* beta,
             const float* residual, float* y) const {
    const Vec low = splat(p_.low), high = splat(p_.high);
    const Index channels = channels_, pitch = p_.pitch;
    const bool adds = p_.adds, swishes = p_.swishes;
    for (Index row = rows.begin; row < rows.end; ++row)
      for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
        const Index at = row * channels + c;
        fetch_later(x + row * pitch + c), fetch_later(y + at);
        Vec value = affine(load(x + row * pitch + c, lanes) - load(mean + c, lanes), load(scales + c, lanes), load(beta + c, lanes));
        if (residual) fetch_later(residual + at), value += load(residual + at, lanes);
        value = swishes ? hard_swish(value) : clamp(value, low, high);
        store(y + at, adds ? value + load(y + at, lanes) : value, lanes);
      });
  }
};

enum class Gate { kNone, kRelu, kClip, kSwish };

struct BackwardParameters : NormParameters {
  bool NAMED(adds_data), NAMED(adds_gamma), NAMED(adds_beta);
};

struct BackwardOperands : Fields {
  Input NAMED(grad), NAMED(data), NAMED(gamma);
  OptionalInput NAMED(beta);  // with a gate
  Input NAMED(mean), NAMED(var);
  OptionalInput NAMED(output);  // with a gate and a residual
  OptionalOutput NAMED(data_grad), NAMED(gamma_grad), NAMED(beta_grad), NAMED(residual_grad);
};

// With a residual, the first pass stores the gated gradient, which is the residual's own.
template <Gate kGate, bool kResidual>
class Backward : public Norm<BackwardParameters, BackwardOperands> {
 public:
  using Norm::Norm;

  void run(const Frame& frame) const override {
    const float *gamma = frame[at_.gamma], *var = frame[at_.var];
    float *dx = frame[at_.data_grad], *dgamma = frame[at_.gamma_grad], *dbeta = frame[at_.beta_grad];
    float* dresidual = frame[at_.residual_grad];
    in_crews(threads_, false, [&](Crew crew) {
      float *scales = floats(frame, crew.number, 2), *offset = floats(frame, 0, 3), *slope = floats(frame, 0, 4);
      for (Index c = 0; c < channels_; ++c) scales[c] = scale(gamma, c, var[c]);
      const Terms in{frame[at_.grad], frame[at_.data], frame[at_.output], frame[at_.mean], scales, frame[at_.beta],
                     splat(p_.low), splat(p_.high)};
      reduce(frame, crew, in, dresidual);
#pragma omp barrier
      const Range mine = channels_of(crew);
      for (Index c = mine.begin; c < mine.end; ++c) {
        const double inverse = inverse_deviation(var[c]), for_beta = total(frame, crew, 0, c);
        const double for_gamma = total(frame, crew, 1, c) * inverse;
        offset[c] = for_beta / rows_, slope[c] = for_gamma * inverse / rows_;
        put(dgamma, c, p_.fix_gamma ? 0 : for_gamma, p_.adds_gamma), put(dbeta, c, for_beta, p_.adds_beta);
      }
#pragma omp barrier
      if (dx) spread(rows_of(crew, crew.number), in, dresidual, offset, slope, dx);
    });
  }

 private:
  struct Terms {
    const float *grad, *x, *y, *mean, *scales, *beta;
    Vec low, high;

    template <class Lanes>
    INLINE Vec centred(Index at, Index c, Lanes lanes) const { return fetch_later(x + at), load(x + at, lanes) - load(mean + c, lanes); }

    // The gradient before the clamp, as the unfused operators give it, NaN included.
    template <class Lanes>
    INLINE Vec gated(Vec centred, Index at, Index c, Lanes lanes) const {
      fetch_later(grad + at);
      if constexpr (kResidual && kGate != Gate::kNone) fetch_later(y + at);
      const Vec given = load(grad + at, lanes);
      if constexpr (kGate == Gate::kNone) return given;
      const Vec value = kResidual ? load(y + at, lanes) : affine(centred, load(scales + c, lanes), load(beta + c, lanes));
      if constexpr (kGate == Gate::kSwish) return hard_swish_gradient(given, value);
      if constexpr (kGate == Gate::kClip) return (value >= low) & (value <= high) ? given : Vec{};
      return value > 0 ? given : clamp(value, low, high);
    }
  };

  void reduce(const Frame& frame, const Crew& crew, const Terms in, float* dresidual) const {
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
          if constexpr (kResidual) fetch_later(dresidual + at), store(dresidual + at, gated, lanes);
          sum += gated, product += gated * centred;
        }
        store(sums + c, sum), store(products + c, product);
      });
      for (Index c = 0; c < channels; ++c) plain[c] += sums[c], weighted[c] += products[c];
    });
  }

  void spread(Range rows, const Terms in, const float* dresidual, const float* offset, const float* slope, float* dx) const {
    const Index channels = channels_;
    const bool adds = p_.adds_data, of_batch = p_.of_batch;
    for (Index row = rows.begin; row < rows.end; ++row)
      for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
        const Index at = row * channels + c;
        fetch_later(dx + at);
        if constexpr (kResidual) fetch_later(dresidual + at);
        const Vec centred = in.centred(at, c, lanes);
        Vec value = kResidual ? load(dresidual + at, lanes) : in.gated(centred, at, c, lanes);
        if (of_batch) value = value - load(offset + c, lanes) - centred * load(slope + c, lanes);
        value *= load(in.scales + c, lanes);
        store(dx + at, adds ? value + load(dx + at, lanes) : value, lanes);
      });
  }
};

template <Gate kGate>
RoutinePtr backward(Given& given) {
  const BackwardParameters p{given};
  const BackwardOperands at{given};
  const bool has_residual = at.residual_grad.is_present();
  require(kGate == Gate::kNone || (has_residual ? at.output : at.beta).is_present(),
          "a gate needs the operand beta, or with a residual the operand output");
  require(kGate != Gate::kSwish || !has_residual, "a hard swish cannot follow a residual");
  if constexpr (kGate != Gate::kSwish)
    if (has_residual) return std::make_shared<Backward<kGate, true>>(p, at);
  return std::make_shared<Backward<kGate, false>>(p, at);
}

}  // namespace

RoutinePtr batch_norm(const std::string& name, Given& given) {
  if (name == "batch_norm") return std::make_shared<Forward>(ForwardParameters{given}, ForwardOperands{given});
  if (name == "batch_norm_backward") return backward<Gate::kNone>(given);
  if (name == "batch_norm_relu_backward") return backward<Gate::kRelu>(given);
  if (name == "batch_norm_clip_backward") return backward<Gate::kClip>(given);
  if (name == "batch_norm_swish_backward") return backward<Gate::kSwish>(given);
  return nullptr;
}

}  // namespace addback::ISA
