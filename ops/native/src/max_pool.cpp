// Max pooling that passes NaN on.
#include "pool_geometry.h"

namespace addback::ISA {
namespace {

template <class Operands>
class Pool : public Routine {
 public:
  explicit Pool(Given& given) : p_{given}, at_{given} {}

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

  // Calls visit(offset of the output, taps) along one row of outputs, from column `first` up to `end`.
  template <class Visit>
  INLINE void each_window(Index image, Index row, Index first, Index end, Visit visit) const {
    const Index d = row / p_.h.pooled, h = row % p_.h.pooled, line = p_.w.size * p_.inner;
    const Index corner = image * plane_ + (p_.d.begin(d) * p_.h.size + p_.h.begin(h)) * line;
    Taps taps{0, p_.d.end(d) - p_.d.begin(d), p_.h.end(h) - p_.h.begin(h), 0, p_.h.size * line, line, p_.inner};
    for (Index w = first; w < end; ++w) {
      taps.first = corner + p_.w.begin(w) * p_.inner;
      taps.width = p_.w.end(w) - p_.w.begin(w);
      visit(((image * rows_ + row) * p_.w.pooled + w) * p_.inner, taps);
    }
  }

  const PoolParameters p_;
  const Operands at_;
  const Index plane_ = p_.d.size * p_.h.size * p_.w.size * p_.inner, rows_ = p_.d.pooled * p_.h.pooled;
};

struct ForwardOperands : Fields {
  Input NAMED(data);
  Output NAMED(out);
};

struct Forward : Pool<ForwardOperands> {
  explicit Forward(Given& given) : Pool(given) { pieces = p_.outer * rows_ * p_.w.pooled; }

  void run(const Frame& frame) const override {
    const float* x = frame[at_.data];
    float* y = frame[at_.out];
    parallel_for(pieces, p_.outer * plane_, [&](Index begin, Index end) {
      const Index width = p_.w.pooled;
      for (Index row = begin / width; row * width < end; ++row)
        each_window(row / rows_, row % rows_, std::max<Index>(begin - row * width, 0), std::min(end - row * width, width), [&](Index at, const Taps& taps) {
          for_vectors(0, p_.inner, [&](Index c, auto lanes) {
            Vec best = splat(-kInfinity);
            Mask is_nan{};
            taps.each([&](Index tap) {
              const Vec value = load(x + tap + c, lanes);
              best = value > best ? value : best;
              is_nan |= value != value;
            });
            best = Vec(Mask(best) | is_nan);  // all bits set is a NaN
            store(y + at + c, p_.adds ? load(y + at + c, lanes) + best : best, lanes);
          });
        });
    });
  }
};

struct BackwardOperands : Fields {
  Input NAMED(grad), NAMED(data), NAMED(output);
  Output NAMED(data_grad);
};

// Finds each window's first maximum again, so that forward need keep no workspace.
struct Backward : Pool<BackwardOperands> {
  using Pool::Pool;

  void run(const Frame& frame) const override {
    const float *grad = frame[at_.grad], *x = frame[at_.data], *y = frame[at_.output];
    float* dx = frame[at_.data_grad];
    parallel_for(p_.outer, p_.outer * plane_, [&](Index begin, Index end) {
      for (Index image = begin; image < end; ++image) {
        if (!p_.adds) std::fill_n(dx + image * plane_, plane_, 0.f);
        for (Index row = 0; row < rows_; ++row)
          each_window(image, row, 0, p_.w.pooled, [&](Index at, const Taps& taps) {
            for_vectors(0, p_.inner, [&](Index c, auto lanes) {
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

RoutinePtr max_pool(const std::string& name, Given& given) {
  if (name == "max_pool") return std::make_shared<Forward>(given);
  if (name == "max_pool_backward") return std::make_shared<Backward>(given);
  return nullptr;
}

}  // namespace addback::ISA
