// Sum and average pooling for large windows: float32 within runs, float64 across them.
// Small windows in the default layout go row by row, in float32.
#include "lines.h"
#include "pool_geometry.h"

namespace addback::ISA {
namespace {

struct Parameters : PoolParameters {
  bool NAMED(averages), NAMED(counts_padding), NAMED(by_rows);
};

struct Operands : Fields {
  Input NAMED(data);
  Output NAMED(out);
};

class SumPool : public Routine {
 public:
  explicit SumPool(Given& given) : p_{given}, at_{given} {
    pieces = p_.outer * p_.d.pooled * p_.h.pooled * p_.w.pooled * ceil_div(p_.inner, kLine);
  }

  void run(const Frame& frame) const override {
    const Index windows = p_.outer * p_.d.pooled * p_.h.pooled * p_.w.pooled;
    if (windows == 0) return;
    if (p_.by_rows && p_.w.size <= kWidest) {
      const Index rows = windows / p_.w.pooled, loads = rows * p_.d.kernel * p_.h.kernel * ceil_div(p_.w.size, kLanes);
      return parallel_for(rows, loads + windows * p_.w.kernel, [&](Index begin, Index end) { pool_rows(frame, begin, end); });
    }
    // The channels are split as far as it takes to give each thread some.
    const Index shares = ceil_div(omp_get_max_threads(), windows);
    const Index block = std::min(kBlock, round_up(ceil_div(p_.inner, shares), kLine)), blocks = ceil_div(p_.inner, block);
    const Index work = windows * p_.inner * p_.d.kernel * p_.h.kernel * p_.w.kernel;
    parallel_for(windows * blocks, work, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index channel = i % blocks * block;
        pool(frame, i / blocks, channel, std::min(block, p_.inner - channel));
      }
    });
  }

 private:
  static constexpr Index kBlock = 512;  // channels
  static constexpr Index kWidest = 4096;  // pixels of a row whose sums stay on the stack

  // The windows of one row of the output share the sums of their columns.
  void pool_rows(const Frame& frame, Index begin, Index end) const {
    const Parameters p = p_;
    float columns[kWidest];
    for (Index row = begin; row < end; ++row) {
      const Index plane = row / p.h.pooled, image = plane / p.d.pooled, h = row % p.h.pooled, d = plane % p.d.pooled;
      const Index front = p.d.begin(d), back = p.d.end(d), top = p.h.begin(h), bottom = p.h.end(h);
      const float* data = frame[at_.data] + image * p.d.size * p.h.size * p.w.size;
      for_vectors(0, p.w.size, [&](Index x, auto lanes) INLINE_LAMBDA {
        Vec sum{};
        for (Index z = front; z < back; ++z)
          for (Index y = top; y < bottom; ++y) sum += load(data + (z * p.h.size + y) * p.w.size + x, lanes);
        store(columns + x, sum);
      });
      const Index lines = count(p.d, d) * count(p.h, h);
      float* out = frame[at_.out] + row * p.w.pooled;
      for (Index w = 0; w < p.w.pooled; ++w) {
        float sum = 0;
        for (Index x = p.w.begin(w), last = p.w.end(w); x < last; ++x) sum += columns[x];
        if (p.averages) sum /= lines * count(p.w, w);
        out[w] = p.adds ? out[w] + sum : sum;
      }
    }
  }

  void pool(const Frame& frame, Index window, Index channel, Index channels) const {
    const Index row = window / p_.w.pooled, plane = row / p_.h.pooled, image = plane / p_.d.pooled;
    const Index w = window % p_.w.pooled, h = row % p_.h.pooled, d = plane % p_.d.pooled;
    const Index width = p_.w.end(w) - p_.w.begin(w);
    double sums[kBlock];
    std::fill_n(sums, channels, 0.);
    for (Index z = p_.d.begin(d); z < p_.d.end(d); ++z)
      for (Index y = p_.h.begin(h); y < p_.h.end(h); ++y) {
        const Index pixel = ((image * p_.d.size + z) * p_.h.size + y) * p_.w.size + p_.w.begin(w);
        add_pixels(frame[at_.data] + pixel * p_.inner + channel, width, channels, sums);
      }
    const double scale = p_.averages ? 1. / (count(p_.d, d) * count(p_.h, h) * count(p_.w, w)) : 1;
    float* out = frame[at_.out] + window * p_.inner + channel;
    for (Index c = 0; c < channels; ++c) out[c] = p_.adds ? out[c] + sums[c] * scale : sums[c] * scale;
  }

  void add_pixels(const float* data, Index pixels, Index channels, double* sums) const {
    const Index step = p_.inner;
    const auto value = [=](Index i, auto lanes) INLINE_LAMBDA { return load(data + i, lanes); };
    if (step == 1) {
      sums[0] += Row{0, pixels}.sum(value)[0];
      return;
    }
    constexpr Index kGroup = 8;  // pixels that are added in registers
    float recent[kBlock];
    for (Index begin = 0; begin < pixels; begin += kGroup * kRun) {
      const Index end = std::min(begin + kGroup * kRun, pixels);
      std::fill_n(recent, round_up(channels, kLanes), 0.f);
      Index pixel = begin;
      const auto take = [&](auto group) INLINE_LAMBDA {
        for (; pixel + group <= end; pixel += group)
          for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
            Vec sum = value(pixel * step + c, lanes);
            for (Index i = 1; i < group(); ++i) sum += value((pixel + i) * step + c, lanes);
            store(recent + c, load(recent + c) + sum);
          });
      };
      take(std::integral_constant<Index, kGroup>());
      take(std::integral_constant<Index, 1>());
      for (Index c = 0; c < channels; ++c) sums[c] += recent[c];
    }
  }

  // What overhangs the padding never counts.
  Index count(const PoolAxis& axis, Index at) const {
    if (!p_.counts_padding) return axis.end(at) - axis.begin(at);
    return std::min(axis.kernel, axis.size + 2 * axis.before - at * axis.stride);
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr sum_pool(const std::string& name, Given& given) {
  return name == "sum_pool" ? std::make_shared<SumPool>(given) : nullptr;
}

}  // namespace addback::ISA
