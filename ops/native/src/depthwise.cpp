// Depthwise convolution, vectorised over channels. Its weights are packed as [tap][channel].
#include "bands.h"
#include "weights.h"

namespace addback::ISA {
namespace {

constexpr int kMaxTaps = 128;
constexpr int kPixels = 4;  // that share each load of a weight

// The taps of a window that are not padding.
struct Taps {
  int count = 0;
  Index source[kMaxTaps], weight[kMaxTaps];

  Taps(const Sweep& s, const Pixel& p) {
    Index tap = 0;
    for (const Run& run : s.runs)
      for (Index i = 0; i < run.length; ++i, ++tap) {
        const Index y = p.row * s.step_y + run.y, x = p.column * s.step_x + run.x + i;
        if (y < 0 || y >= s.height || x < 0 || x >= s.width) continue;
        source[count] = s.source_offset(p.image, y, x);
        weight[count++] = tap * s.channels;
      }
  }
};

template <int N>
using Constant = std::integral_constant<int, N>;

// Some neighbouring pixels of a row. With a `Stride`, their taps come in runs of three that overlap
// from pixel to pixel, so each element is loaded once.
template <int Count, int Stride>
struct Pixels {
  static constexpr int count = Count;
  const Taps& taps;
  Index shift;   // to add to the taps' source offsets
  Index target;  // the first one's number in the output
  Index channels, step;

  // Calls visit(offset of a weight, values), where values(p) is what that tap reads for pixel p.
  template <class Lanes, class Visit>
  INLINE void each_tap(const float* source, Lanes lanes, Visit visit) const {
    for (int t = 0; t < taps.count; t += Stride ? 3 : 1) {
      const float* in = source + (shift + taps.source[t]);
      if constexpr (Stride > 0) {
        constexpr int kSpan = (Count - 1) * Stride + 3;
        Vec row[kSpan];
        UNROLL for (int i = 0; i < kSpan; ++i) row[i] = load(in + i * channels, lanes);
        UNROLL for (int i = 0; i < 3; ++i)
          visit(taps.weight[t] + i * channels, [&](int p) INLINE_LAMBDA { return row[p * Stride + i]; });
      } else {
        visit(taps.weight[t], [&](int p) INLINE_LAMBDA { return load(in + p * step, lanes); });
      }
    }
  }
};

// The walk along a row that the convolution and its weight gradient share.
class Walk {
 public:
  explicit Walk(const Sweep& sweep) : sweep_(sweep) {
    require(sweep.taps <= kMaxTaps, "too many taps");
    auto is_triple = [](const Run& run) { return run.length == 3; };
    shared_stride_ = std::all_of(sweep_.runs.begin(), sweep_.runs.end(), is_triple) ? sweep_.step_x : 0;
  }

  // Calls body(pixels) along one row.
  template <class Body>
  INLINE void for_pixels(Index row, Body body) const {
    const Range inner = sweep_.inner_columns;
    const Index channels = sweep_.channels, step = sweep_.step_x * channels;
    for (Index x = 0; x < sweep_.columns;) {
      const Pixel pixel{row / sweep_.rows, row % sweep_.rows, x};
      const Taps taps(sweep_, pixel);
      const Index end = inner.holds(x) ? inner.end : x + 1;
      Index shift = 0, target = sweep_.target_pixel(pixel);
      auto take = [&](auto count, auto stride) INLINE_LAMBDA {
        for (; x + count <= end; x += count, shift += count * step, target += count * target_step())
          body(Pixels<count(), stride()>{taps, shift, target, channels, step});
      };
      if (shared_stride_ == 1) take(Constant<kPixels + 1>(), Constant<1>());
      if (shared_stride_ == 2) take(Constant<kPixels>(), Constant<2>());
      take(Constant<kPixels>(), Constant<0>());
      take(Constant<1>(), Constant<0>());
    }
  }

  // The hardware does not follow a walk down the channels of several pixels at once.
  template <class P>
  INLINE void fetch_ahead(const P& pixels, const float* source, const float* target, Index pitch) const {
    const Index line = sweep_.width * sweep_.channels;
    if (pixels.taps.count == 0 || line * sweep_.height < kCachedFloats) return;
    const float* last = source + (pixels.shift + pixels.taps.source[pixels.taps.count - 1]);
    const Index span = P::count * pixels.step;
    for (Index y = 0; y < sweep_.step_y; ++y) prefetch(last - y * line + span, span);
    for (Index p = P::count; p < 2 * P::count; ++p) prefetch(target + (pixels.target + p * target_step()) * pitch, sweep_.channels);
  }

  Index target_step() const { return sweep_.out_step_x; }

 private:
  const Sweep& sweep_;
  Index shared_stride_;
};

class Forward : public Banded {
 public:
  explicit Forward(Given& given) : Banded(given), walk_(sweep_), p_{given} { wants_bands = true; }

  void run(const Frame& frame) const override {
    parallel_for(sweep_.images * sweep_.rows, sweep_.pixels() * sweep_.channels * sweep_.taps,
                 [&](Index begin, Index end) { run_rows(frame, {begin, end}); });
  }

  void run_rows(const Frame& frame, Range rows) const override {
    const Epilogue epilogue(frame, p_, at_, sweep_.filters);
    const float *data = frame[at_.data], *weights = frame[at_.weights];
    for (Index row = rows.begin; row < rows.end; ++row)
      walk_.for_pixels(row, [&](auto pixels) {
        walk_.fetch_ahead(pixels, data, epilogue.out, epilogue.pitch);
        compute(pixels, data, weights, epilogue);
      });
  }

 private:
  template <class P>
  __attribute__((noinline)) void compute(const P pixels, const float* source, const float* weights, const Epilogue& given) const {
    const Epilogue epilogue = given;
    const Index step = walk_.target_step();
    const bool only_clamps = !epilogue.residual && !epilogue.slope && !epilogue.adds && !epilogue.swishes;
    for_vectors(0, pixels.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
      Vec sums[P::count];
      UNROLL for (Vec& sum : sums) sum = epilogue.bias_at(c, lanes);
      pixels.each_tap(source + c, lanes, [&](Index tap, auto values) INLINE_LAMBDA {
        const Vec weight = load(weights + tap + c, lanes);
        UNROLL for (int p = 0; p < P::count; ++p) sums[p] += weight * values(p);
      });
      const Index at = pixels.target;
      if (only_clamps) {
        const Vec low = splat(epilogue.low), high = splat(epilogue.high);
        UNROLL for (int p = 0; p < P::count; ++p) store(epilogue.out + (at + p * step) * epilogue.pitch + c, clamp(sums[p], low, high), lanes);
      } else {
        UNROLL for (int p = 0; p < P::count; ++p) epilogue.finish(sums[p], at + p * step, c, lanes);
      }
    });
  }

  Walk walk_;
  const EpilogueParameters p_;
};

class Weights : public Routine {
 public:
  explicit Weights(Given& given)
      : sweep_(given), walk_(sweep_), p_{given}, at_{given},
        partials_{1, sweep_.channels, sweep_.taps, sweep_.channels, sweep_.taps * sweep_.channels} {
    scratch_bytes = 2 * p_.threads * partials_.size() * sizeof(float);
    table_bytes = bytes_of(sweep_.runs);
  }

  void run(const Frame& frame) const override {
    float* scratch = static_cast<float*>(frame.scratch);
    const float *grad = frame[at_.grad], *data = frame[at_.data];
    in_crews(p_.threads, false, [&](Crew crew) {
      const Index size = partials_.size();
      float *total = scratch + crew.number * size, *recent = total + p_.threads * size;
      std::fill_n(total, size, 0.f);
      // Two levels of sums keep the rounding error of a long one small.
      for_blocks(Range{0, sweep_.images * sweep_.rows}.piece(crew.number, crew.count), 16, [&](Range rows) {
        std::fill_n(recent, size, 0.f);
        for (Index row = rows.begin; row < rows.end; ++row)
          walk_.for_pixels(row, [&](auto pixels) {
            walk_.fetch_ahead(pixels, data, grad, sweep_.channels);
            add(pixels, grad, data, recent);
          });
        for (Index i = 0; i < size; ++i) total[i] += recent[i];
      });
      partials_.reduce(scratch, crew.count, frame[at_.out], p_.adds);
    });
  }

 private:
  template <class P>
  __attribute__((noinline)) static void add(const P pixels, const float* grad, const float* source, float* sums) {
    for_vectors(0, pixels.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
      Vec grads[P::count];
      UNROLL for (int p = 0; p < P::count; ++p) grads[p] = load(grad + (pixels.target + p) * pixels.channels + c, lanes);
      pixels.each_tap(source + c, lanes, [&](Index tap, auto values) INLINE_LAMBDA {
        Vec sum = load(sums + tap + c, lanes);
        UNROLL for (int p = 0; p < P::count; ++p) sum += grads[p] * values(p);
        store(sums + tap + c, sum, lanes);
      });
    });
  }

  Sweep sweep_;
  Walk walk_;
  const WeightGradientParameters p_;
  const WeightGradientOperands at_;
  Partials partials_;
};

}  // namespace

RoutinePtr depthwise(const std::string& name, Given& given) {
  if (name == "depthwise") return std::make_shared<Forward>(given);
  if (name == "depthwise_weights") return std::make_shared<Weights>(given);
  return nullptr;
}

}  // namespace addback::ISA
