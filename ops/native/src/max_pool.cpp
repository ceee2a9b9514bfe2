// Max pooling that passes NaN on, over memory shaped (outer, depth, height, width, inner).
// That covers the default layout (inner is 1), channels last and blocked channels.
#include "kernel.h"

namespace addback::ISA {
namespace {

struct Axis {
  Index size, pooled, kernel, stride, before;

  Axis(const Settings& s, int axis)
      : size(s.integer("size", axis)),
        pooled(s.integer("pooled", axis)),
        kernel(s.integer("kernel", axis)),
        stride(s.integer("stride", axis)),
        before(s.integer("before", axis)) {}
  Index begin(Index at) const { return std::max<Index>(at * stride - before, 0); }
  Index end(Index at) const { return std::min(at * stride - before + kernel, size); }
};

class Pool : public Routine {
 public:
  explicit Pool(const Settings& s)
      : outer_(s.integer("outer")), inner_(s.integer("inner")), d_(s, 0), h_(s, 1), w_(s, 2),
        plane_(d_.size * h_.size * w_.size * inner_), rows_(d_.pooled * h_.pooled),
        adds_(s.flag("adds")) {}

 protected:
  // The offsets of one window's taps, in row-major order.
  struct Taps {
    Index first, depth, height, width, depth_step, height_step, width_step;

    template <class Visit>
    INLINE void each(Visit visit) const {
      for (Index d = 0; d < depth; ++d)
        for (Index h = 0; h < height; ++h)
          for (Index w = 0; w < width; ++w) visit(first + d * depth_step + h * height_step + w * width_step);
    }
  };

  // Calls visit(offset of the output, taps) along one row of outputs.
  template <class Visit>
  INLINE void each_window(Index image, Index row, Visit visit) const {
    const Index d = row / h_.pooled, h = row % h_.pooled, line = w_.size * inner_;
    const Index corner = image * plane_ + (d_.begin(d) * h_.size + h_.begin(h)) * line;
    Taps taps{0, d_.end(d) - d_.begin(d), h_.end(h) - h_.begin(h), 0, h_.size * line, line, inner_};
    for (Index w = 0; w < w_.pooled; ++w) {
      taps.first = corner + w_.begin(w) * inner_;
      taps.width = w_.end(w) - w_.begin(w);
      visit(((image * rows_ + row) * w_.pooled + w) * inner_, taps);
    }
  }

  Index outer_, inner_;
  Axis d_, h_, w_;
  Index plane_, rows_;
  bool adds_;
};

struct Forward : Pool {
  using Pool::Pool;

  void run(const Frame& frame) const override {
    const float* x = frame.at(0);
    float* y = frame.at(1);
    parallel_for(outer_ * rows_, outer_ * plane_, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row)
        each_window(row / rows_, row % rows_, [&](Index at, const Taps& taps) {
          for_vectors(0, inner_, [&](Index c, auto lanes) {
            Vec best = splat(-kInfinity);
            Mask is_nan{};
            taps.each([&](Index tap) {
              const Vec value = load(x + tap + c, lanes);
              best = value > best ? value : best;
              is_nan |= value != value;
            });
            best = Vec(Mask(best) | is_nan);  // all bits set is a NaN
            store(y + at + c, adds_ ? load(y + at + c, lanes) + best : best, lanes);
          });
        });
    });
  }
};

// Finds each window's first maximum again, so that forward need keep no workspace.
struct Backward : Pool {
  using Pool::Pool;

  void run(const Frame& frame) const override {
    const float *grad = frame.at(0), *x = frame.at(1), *y = frame.at(2);
    float* dx = frame.at(3);
    parallel_for(outer_, outer_ * plane_, [&](Index begin, Index end) {
      for (Index image = begin; image < end; ++image) {
        if (!adds_) std::fill_n(dx + image * plane_, plane_, 0.f);
        for (Index row = 0; row < rows_; ++row)
          each_window(image, row, [&](Index at, const Taps& taps) {
            for_vectors(0, inner_, [&](Index c, auto lanes) {
              const Vec best = load(y + at + c, lanes);
              Mask pending = Mask(load(grad + at + c, lanes));
              taps.each([&](Index tap) {
                const Vec value = load(x + tap + c, lanes);
                const Mask wins = (value == best) | (value != value);
                store(dx + tap + c, load(dx + tap + c, lanes) + Vec(pending & wins), lanes);
                pending &= ~wins;
              });
            });
          });
      }
    });
  }
};

}  // namespace

RoutinePtr max_pool(const std::string& name, const Settings& settings) {
  if (name == "max_pool") return std::make_shared<Forward>(settings);
  if (name == "max_pool_backward") return std::make_shared<Backward>(settings);
  return nullptr;
}

}  // namespace addback::ISA
