// The weight gradient of a dense convolution, on channels-last images.
#include "sweep.h"
#include "weights.h"

namespace addback::ISA {
namespace {

// The windows of a 2-D convolution without groups, whose rows of taps are read at once.
struct PlaneWindows : Sweep {
  using Sweep::Sweep;
  static constexpr Index filter_groups = 1;

  // As [tap][channel], in the source or else in `spare`.
  INLINE const float* elements(const float* source, const Pixel& pixel, Index, float* spare) const {
    if (runs.size() == 1) return read(source, pixel, runs[0], spare);
    float* at = spare;
    for (const Run& run : runs) {
      const float* found = read(source, pixel, run, at);
      if (found != at) std::copy_n(found, run.length * channels, at);
      at += run.length * channels;
    }
    return spare;
  }
};

// Those of any convolution, a tap at a time. `channels` and `filters` count those of one group.
struct AnyWindows : Fields {
  struct Axis : Fields {
    Index NAMED(size), NAMED(windows), NAMED(kernel), NAMED(stride), NAMED(dilate), NAMED(pad);

    // Where a window's tap lies, or -1 in the padding.
    Index position(Index window, Index tap) const {
      const Index found = window * stride + tap * dilate - pad;
      return found < 0 || found >= size ? -1 : found;
    }
  };

  Index NAMED(images), NAMED(filter_groups), NAMED(channels), NAMED(filters);
  Axis NAMED(z), NAMED(y), NAMED(x);
  Index taps = z.kernel * y.kernel * x.kernel;

  explicit AnyWindows(Given& given) : Fields(given) {}

  Index pixels() const { return images * z.windows * y.windows * x.windows; }
  Index pixel(Index index) const { return index; }
  void advance(Index& pixel) const { ++pixel; }

  const float* elements(const float* source, Index pixel, Index filter_group, float* spare) const {
    const Index row = pixel / x.windows, plane = row / y.windows, image = plane / z.windows;
    float* to = spare;
    for (Index k = 0; k < z.kernel; ++k)
      for (Index j = 0; j < y.kernel; ++j)
        for (Index i = 0; i < x.kernel; ++i, to += channels) {
          const Index at_z = z.position(plane % z.windows, k), at_y = y.position(row % y.windows, j);
          const Index at_x = x.position(pixel % x.windows, i);
          const Index at = ((image * z.size + at_z) * y.size + at_y) * x.size + at_x;
          if (at_z < 0 || at_y < 0 || at_x < 0) {
            std::fill_n(to, channels, 0.f);
          } else {
            std::copy_n(source + (at * filter_groups + filter_group) * channels, channels, to);
          }
        }
    return spare;
  }
};

// The output's gradient, transposed, times the windows, over blocks of pixels.
template <class Windows>
class DirectWeights : public Routine {
 public:
  explicit DirectWeights(Given& given)
      : windows_(given), p_{given}, at_{given}, depth_(windows_.taps * windows_.channels),
        groups_(ceil_div(windows_.filters, kGroup)), panels_(ceil_div(depth_, kPanel)),
        partials_{windows_.filters, windows_.channels, windows_.taps, windows_.channels, skewed(depth_)},
        together_(windows_.filters * depth_ > kCachedFloats || windows_.pixels() < kBlock * p_.threads) {
    crew_floats_ = groups_ * kGroupStride + panels_ * kPanelStride;
    sums_at_ = p_.threads * partials_.filter_stride + (together_ ? 1 : p_.threads) * crew_floats_;
    scratch_bytes = (sums_at_ + (together_ ? 1 : p_.threads) * partials_.size()) * sizeof(float);
  }

  void run(const Frame& frame) const override {
    float* scratch = static_cast<float*>(frame.scratch);
    in_crews(p_.threads, together_, [&](Crew crew) {
      float* window = scratch + omp_get_thread_num() * partials_.filter_stride;
      float* left = scratch + p_.threads * partials_.filter_stride + crew.number * crew_floats_;
      float* right = left + groups_ * kGroupStride;
      float* sums = scratch + sums_at_ + crew.number * partials_.size();
      for (Index filter_group = 0; filter_group < windows_.filter_groups; ++filter_group) {
        float* out = frame[at_.out] + filter_group * windows_.filters * depth_;
        if (filter_group > 0) {
#pragma omp barrier
        }
        for_spans(windows_.pixels(), kBlock, crew, [&](Range pixels, bool is_first) {
          for_blocks(pixels, kBlock, [&](Range block) {
            pack(frame, filter_group, block.begin, crew.share(block.size()), window, left, right);
            crew.sync();
            const Range tasks = crew.share(groups_ * panels_);
            for (Index task = tasks.begin; task < tasks.end; ++task) {
              const Index group = task / panels_, panel = task % panels_;
              multiply_group(left + group * kGroupStride, std::min<Index>(kGroup, windows_.filters - group * kGroup),
                             right + panel * kPanelStride, panel_width(depth_, panel * kPanel), block.size(),
                             sums + group * kGroup * partials_.filter_stride + panel * kPanel,
                             partials_.filter_stride, block.begin > pixels.begin);
            }
            crew.sync();
          });
          partials_.reduce(scratch + sums_at_, crew.count, out, p_.adds || !is_first);
        });
      }
    });
  }

 private:
  static constexpr Index kBlock = 128;
  static constexpr Index kGroupStride = skewed(kBlock * kGroup), kPanelStride = skewed(kBlock * kPanel);

  void pack(const Frame& frame, Index filter_group, Index base, Range mine, float* window, float* left, float* right) const {
    auto pixel = windows_.pixel(base + mine.begin);
    const Index filters = windows_.filters, depth = depth_;
    const float *grads = frame[at_.grad], *data = frame[at_.data];
    for (Index i = mine.begin; i < mine.end; ++i, windows_.advance(pixel)) {
      const float* grad = grads + ((base + i) * windows_.filter_groups + filter_group) * filters;
      float* to = left + i * kGroup;
      for (Index first = 0; first < filters; first += kGroup, to += kGroupStride)
        copy_vectors(grad + first, std::min<Index>(kGroup, filters - first), to);
      const float* elements = windows_.elements(data, pixel, filter_group, window);
      to = right;
      for (Index first = 0; first < depth; first += kPanel, to += kPanelStride)
        copy_vectors(elements + first, std::min<Index>(kPanel, depth - first), to + i * panel_width(depth, first));
    }
  }

  // Fills the last vector with zeros.
  static INLINE void copy_vectors(const float* from, Index count, float* to) {
    UNROLL for (int v = 0; v < 4; ++v) {
      if (count >= (v + 1) * kLanes) store(to + v * kLanes, load(from + v * kLanes));
      else if (count > v * kLanes) store(to + v * kLanes, load(from + v * kLanes, Part{int(count) - v * kLanes}));
    }
  }

  Windows windows_;
  const WeightGradientParameters p_;
  const WeightGradientOperands at_;
  Index depth_, groups_, panels_;
  Partials partials_;
  bool together_;
  Index crew_floats_, sums_at_;
};

}  // namespace

RoutinePtr direct_weights(const std::string& name, Given& given) {
  if (name == "direct_weights") return std::make_shared<DirectWeights<PlaneWindows>>(given);
  if (name == "any_weights") return std::make_shared<DirectWeights<AnyWindows>>(given);
  return nullptr;
}

}  // namespace addback::ISA
