// Depthwise convolution, vectorised over channels. Its weights are packed as [tap][channel].
#include "epilogue.h"
#include "sweep.h"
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

class Depthwise : public Routine {
 protected:
  explicit Depthwise(const Settings& settings) : sweep_(settings), inner_{0, sweep_.columns} {
    for (const Run& run : sweep_.runs) {
      const Index room = sweep_.width - run.x - run.length;
      inner_.begin = std::max(inner_.begin, ceil_div(std::max<Index>(-run.x, 0), sweep_.step_x));
      inner_.end = std::min(inner_.end, room < 0 ? 0 : room / sweep_.step_x + 1);
    }
    if (inner_.size() <= 0) inner_ = {0, 0};
  }

  // Calls body(count, taps, shift, target offset) for a few pixels at a time along one row.
  // `shift` is to be added to the taps' source offsets.
  template <class Body>
  INLINE void for_pixels(Index row, Body body) const {
    auto at = [&](Index column) { return Pixel{row / sweep_.rows, row % sweep_.rows, column}; };
    auto edge = [&](Index begin, Index end) {
      for (Index x = begin; x < end; ++x)
        body(std::integral_constant<int, 1>(), Taps(sweep_, at(x)), 0, sweep_.target_offset(at(x)));
    };
    edge(0, inner_.begin);
    const Taps taps(sweep_, at(inner_.begin));
    Index shift = 0, target = sweep_.target_offset(at(inner_.begin)), left = inner_.size();
    auto take = [&](auto count) INLINE_LAMBDA {
      for (; left >= count; left -= count, shift += count * source_step(), target += count * target_step())
        body(count, taps, shift, target);
    };
    take(std::integral_constant<int, kPixels>());
    take(std::integral_constant<int, 1>());
    edge(inner_.end, sweep_.columns);
  }

  Index source_step() const { return sweep_.step_x * sweep_.channels; }
  Index target_step() const { return sweep_.out_step_x * sweep_.channels; }

  Sweep sweep_;
  Range inner_;  // the columns whose windows reach over neither side
};

class Forward : public Depthwise {
 public:
  explicit Forward(const Settings& s) : Depthwise(s), epilogue_(s) {}

  void run(const Frame& frame) const override {
    parallel_for(sweep_.images * sweep_.rows, sweep_.pixels() * sweep_.channels * sweep_.taps, [&](Index begin, Index end) {
      const Epilogue epilogue = epilogue_.on(frame);
      const float *source = frame.at(0), *weights = frame.at(1);
      const Index channels = sweep_.channels, in_step = source_step(), out_step = target_step();
      for (Index row = begin; row < end; ++row)
        for_pixels(row, [&](auto count, const Taps& taps, Index shift, Index target) INLINE_LAMBDA {
          constexpr int kCount = decltype(count)::value;
          for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
            Vec sums[kCount];
            UNROLL for (Vec& sum : sums) sum = epilogue.bias_at(c, lanes);
            for (int t = 0; t < taps.count; ++t) {
              const Vec weight = load(weights + taps.weight[t] + c, lanes);
              const float* in = source + shift + c + taps.source[t];
              UNROLL for (int p = 0; p < kCount; ++p) sums[p] += weight * load(in + p * in_step, lanes);
            }
            UNROLL for (int p = 0; p < kCount; ++p) epilogue.finish(sums[p], target + p * out_step + c, c, lanes);
          });
        });
    });
  }

 private:
  EpilogueSettings epilogue_;
};

class Weights : public Depthwise {
 public:
  explicit Weights(const Settings& s)
      : Depthwise(s), threads_(s.integer("threads")), adds_(s.flag("adds")),
        partials_{1, sweep_.channels, sweep_.taps, sweep_.channels, sweep_.taps * sweep_.channels} {
    scratch_bytes = 2 * threads_ * partials_.size() * sizeof(float);
  }

  // The arguments are the output's gradient, the data and the result.
  void run(const Frame& frame) const override {
    float* scratch = static_cast<float*>(frame.scratch);
    in_crews(threads_, false, [&](Crew crew) {
      const Index size = partials_.size();
      float *total = scratch + crew.number * size, *recent = total + threads_ * size;
      std::fill_n(total, size, 0.f);
      // Two levels of sums keep the rounding error of a long one small.
      for_blocks(Range{0, sweep_.images * sweep_.rows}.piece(crew.number, crew.count), 16, [&](Range rows) {
        std::fill_n(recent, size, 0.f);
        for (Index row = rows.begin; row < rows.end; ++row) add_row(frame.at(0), frame.at(1), row, recent);
        for (Index i = 0; i < size; ++i) total[i] += recent[i];
      });
      partials_.reduce(scratch, crew.count, frame.at(2), adds_);
    });
  }

 private:
  void add_row(const float* grad, const float* source, Index row, float* sums) const {
    const Index channels = sweep_.channels, in_step = source_step();
    for_pixels(row, [&](auto count, const Taps& taps, Index shift, Index target) INLINE_LAMBDA {
      constexpr int kCount = decltype(count)::value;
      for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
        Vec grads[kCount];
        UNROLL for (int p = 0; p < kCount; ++p) grads[p] = load(grad + target + p * channels + c, lanes);
        for (int t = 0; t < taps.count; ++t) {
          float* at = sums + taps.weight[t] + c;
          const float* in = source + shift + c + taps.source[t];
          Vec sum = load(at, lanes);
          UNROLL for (int p = 0; p < kCount; ++p) sum += grads[p] * load(in + p * in_step, lanes);
          store(at, sum, lanes);
        }
      });
    });
  }

  Index threads_;
  bool adds_;
  Partials partials_;
};

}  // namespace

RoutinePtr depthwise(const std::string& name, const Settings& settings) {
  if (name != "depthwise" && name != "depthwise_weights") return nullptr;
  if (Sweep(settings).taps > kMaxTaps) throw std::invalid_argument("too many taps for a depthwise kernel");
  if (name == "depthwise") return std::make_shared<Forward>(settings);
  return std::make_shared<Weights>(settings);
}

}  // namespace addback::ISA
