// The weight gradient of a convolution on channels-last images: the output's gradient, transposed,
// times the windows, over blocks of pixels.
#include "sweep.h"
#include "weights.h"

namespace addback::ISA {
namespace {

class DirectWeights : public Routine {
 public:
  explicit DirectWeights(Given& given)
      : sweep_{given}, p_{given}, at_{given}, runs_(sweep_.runs(sweep_.groups == 1)),
        channels_(sweep_.channels / sweep_.groups), filters_(sweep_.filters / sweep_.groups), depth_(sweep_.taps() * channels_),
        strips_(ceil_div(filters_, kGroup)), panels_(ceil_div(depth_, kPanel)),
        partials_{filters_, channels_, sweep_.taps(), channels_, skewed(depth_), sweep_.taps()},
        by_groups_(round_up(sweep_.groups, p_.threads) * 4 <= sweep_.groups * 5),
        together_(!by_groups_ && (filters_ * depth_ > kCachedFloats || sweep_.pixels() < kBlock * p_.threads)),
        window_floats_(skewed(depth_ + kLanes)), crew_floats_(strips_ * kStripStride + panels_ * kPanelStride) {
    const Index crews = together_ ? 1 : p_.threads;
    sums_at_ = p_.threads * kWindows * window_floats_ + crews * crew_floats_;
    scratch_bytes = (sums_at_ + crews * partials_.size()) * sizeof(float);
    table_bytes = sweep_.table_bytes() + bytes_of(runs_);
    pieces = by_groups_ ? sweep_.groups : together_ ? std::min({strips_ * panels_, kBlock, sweep_.pixels()}) : p_.threads;
  }

  void run(const Frame& frame) const override {
    float* scratch = static_cast<float*>(frame.scratch);
    in_crews(p_.threads, together_, [&](Crew crew) {
      float* left = scratch + p_.threads * kWindows * window_floats_ + crew.number * crew_floats_;
      const Memory memory{scratch + omp_get_thread_num() * kWindows * window_floats_, left, left + strips_ * kStripStride,
                          scratch + sums_at_ + crew.number * partials_.size()};
      if (by_groups_) {
        const Crew alone{0, 1, 0, 1};
        const Range mine = Range{0, sweep_.groups}.piece(crew.number, crew.count);
        for (Index group = mine.begin; group < mine.end; ++group) run_group(frame, group, alone, alone, memory);
      } else {
        for (Index group = 0; group < sweep_.groups; ++group) run_group(frame, group, crew, whole_team(), memory);
      }
    });
  }

 private:
  static constexpr Index kBlock = 128;
  static constexpr Index kWindows = 8;  // gathered before any is read, since a load cannot take over two recent stores
  static constexpr Index kStripStride = skewed(kBlock * kGroup), kPanelStride = skewed(kBlock * kPanel);

  struct Memory {
    float* windows;              // of one thread
    float *left, *right, *sums;  // of one crew
  };

  void run_group(const Frame& frame, Index group, const Crew& crew, const Crew& team, const Memory& memory) const {
    for_spans(sweep_.pixels(), kBlock, crew, team, [&](Range pixels, bool is_first) {
      for_blocks(pixels, kBlock, [&](Range block) {
        const Range mine = crew.share(block.size());
        pack_gradients(frame[at_.grad] + group * filters_, block.begin, mine, memory.left);
        for_blocks(mine, runs_.size() > 1 ? kWindows : kBlock, [&](Range some) {
          pack_windows(frame[at_.data] + group * channels_, block.begin, some, memory);
        });
        crew.sync();
        multiply(frame, memory, crew.share(strips_ * panels_), block.size(), block.begin > pixels.begin,
                 {block.end + mine.begin, block.end + mine.end});
        crew.sync();
      });
      partials_.reduce(team, memory.sums - crew.number * partials_.size(), crew.count,
                       frame[at_.out] + group * filters_ * depth_, p_.adds || !is_first);
    });
  }

  // Meanwhile it fetches the gradients and the data of the pixels that this thread packs `next`.
  void multiply(const Frame& frame, const Memory& memory, Range tasks, Index depth, bool adds, Range next) const {
    if (tasks.size() == 0) return;
    const Pixel pixel = sweep_.pixel(next.begin);
    const Index row = std::max<Index>(sweep_.source_row(pixel, runs_.back().z, runs_.back().y), 0);
    const float* starts[] = {frame[at_.grad] + next.begin * sweep_.filters,
                             frame[at_.data] + row + pixel.column * sweep_.x.step * sweep_.channels};
    const Index floats[] = {sweep_.filters, sweep_.x.step * sweep_.channels};
    const Index steps = ceil_div(tasks.size(), 2) * depth * ceil_div(filters_, kRows) / strips_;
    Prefetch ahead[2];
    for (int i = 0; i < 2; ++i) {
      const Index step = sweep_.groups > 1 ? 0 : ceil_div(next.size() * floats[i] * sizeof(float), steps);
      ahead[i] = {reinterpret_cast<const char*>(starts[i]), std::min<Index>(step, 64)};
    }
    for (Index task = tasks.begin; task < tasks.end; ++task) {
      const Index strip = task / panels_, panel = task % panels_;
      multiply_group(memory.left + strip * kStripStride, std::min<Index>(kGroup, filters_ - strip * kGroup),
                     memory.right + panel * kPanelStride, panel_width(depth_, panel * kPanel), depth,
                     memory.sums + strip * kGroup * partials_.filter_stride + panel * kPanel, partials_.filter_stride, adds,
                     ahead[task % 2]);
    }
  }

  void pack_gradients(const float* grads, Index base, Range rows, float* left) const {
    const Index filters = filters_;
    for (Index i = rows.begin; i < rows.end; ++i) {
      const float* grad = grads + (base + i) * sweep_.filters;
      float* to = left + i * kGroup;
      Index first = 0;
      for (; first + kGroup <= filters; first += kGroup, to += kStripStride) copy_vectors(grad + first, kGroup, to);
      copy_vectors(grad + first, filters - first, to);
    }
  }

  void pack_windows(const float* data, Index base, Range rows, const Memory& memory) const {
    const float* windows[kBlock];
    sweep_.for_rows({base + rows.begin, base + rows.end}, [&](const Pixel& pixel, Index done, Index count) {
      for (Index r = 0; r < static_cast<Index>(runs_.size()); ++r) {
        const Run run = runs_[r];
        const Index row = sweep_.source_row(pixel, run.z, run.y), length = run.length * channels_;
        for (Index i = 0; i < count; ++i) {
          const Index x = (pixel.column + i) * sweep_.x.step + run.x;
          const bool is_inside = row >= 0 && run.inner.holds(pixel.column + i);
          float* window = memory.windows + (done + i) % kWindows * window_floats_;
          windows[done + i] = window;
          if (!is_inside) {
            float* to = window + r * length;
            std::fill_n(to, length, 0.f);
            for (Index tap = 0; tap < run.length && row >= 0; ++tap)
              if (sweep_.x.holds(x + tap)) std::copy_n(data + row + (x + tap) * sweep_.channels, channels_, to + tap * channels_);
          } else if (runs_.size() > 1) {
            copy_vectors(data + row + x * sweep_.channels, length, window + r * length);
          } else {
            windows[done + i] = data + row + x * sweep_.channels;
          }
          if (runs_.size() == 1) to_panels(windows[done + i], rows.begin + done + i, memory.right);
        }
      }
    });
    for (Index i = 0; i < rows.size() && runs_.size() > 1; ++i) to_panels(windows[i], rows.begin + i, memory.right);
  }

  INLINE void to_panels(const float* window, Index row, float* to) const {
    const Index depth = depth_;
    Index first = 0;
    for (; first + kPanel <= depth; first += kPanel, to += kPanelStride) copy_vectors(window + first, kPanel, to + row * kPanel);
    copy_vectors(window + first, depth - first, to + row * round_up(depth - first, kLanes));
  }

  // Fills the last vector with zeros.
  static INLINE void copy_vectors(const float* from, Index count, float* to) {
    for_vectors(0, count, [&](Index i, auto lanes) INLINE_LAMBDA { store(to + i, load(from + i, lanes)); });
  }

  const Sweep sweep_;
  const WeightGradientParameters p_;
  const WeightGradientOperands at_;
  const std::vector<Run> runs_;
  const Index channels_, filters_;  // of one group
  const Index depth_, strips_, panels_;
  const Partials partials_;
  const bool by_groups_, together_;  // whether each thread takes whole groups, or all share each block
  const Index window_floats_, crew_floats_;
  Index sums_at_;
};

}  // namespace

RoutinePtr direct_weights(const std::string& name, Given& given) {
  return name == "direct_weights" ? std::make_shared<DirectWeights>(given) : nullptr;
}

}  // namespace addback::ISA
