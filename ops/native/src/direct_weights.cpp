// The weight gradient of a convolution on channels-last images: the output's gradient, transposed,
// times the windows, over blocks of pixels.
#include <utility>

#include "pieces.h"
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
        partials_{sweep_.filters, channels_, sweep_.taps(), channels_, skewed(depth_), sweep_.taps()},
        window_floats_(skewed(depth_ + kLanes)) {
    // With several pieces for each thread, one that is done can help another. That is worth a little more work.
    const double coarse = share_out(p_.threads);
    if (p_.threads > 1 && kFinePieces * share_out(kFinePieces * p_.threads) > 1.1 * coarse) share_out(p_.threads);
    left_at_ = kWindows * window_floats_, right_at_ = left_at_ + ceil_div(strips_, parts_.strips) * kStripStride;
    thread_floats_ = right_at_ + ceil_div(panels_, parts_.panels) * kPanelStride;
    scratch_bytes = (p_.threads * thread_floats_ + parts_.pixels * partials_.size()) * sizeof(float);
    table_bytes = sweep_.table_bytes() + bytes_of(runs_);
  }

  void run(const Frame& frame) const override {
    float *scratch = static_cast<float*>(frame.scratch), *sums = scratch + p_.threads * thread_floats_;
    Dealer dealer(p_.threads);
    in_crews(p_.threads, true, [&](Crew team) {
      float* memory = scratch + team.member * thread_floats_;
      for_spans(sweep_.pixels(), kBlock * parts_.pixels, team, team, [&](Range span, bool is_first) {
        dealer.deal(team, pieces, one_by_one([&](Index piece) {
          Index rest = piece;
          auto take = [&](Range all, Index parts) { return all.piece(std::exchange(rest, rest / parts) % parts, parts); };
          const Range panels = take({0, panels_}, parts_.panels), strips = take({0, strips_}, parts_.strips);
          const Range groups = take({0, sweep_.groups}, parts_.groups), pixels = span.piece(rest, parts_.pixels);
          for_blocks(pixels, kBlock, [&](Range block) {
            for (Index group = groups.begin; group < groups.end; ++group) {
              const Task task{frame[at_.grad] + group * filters_, frame[at_.data] + group * channels_, block, strips, panels, memory};
              pack_gradients(task), pack_windows(task);
              multiply(task, sums + rest * partials_.size() + group * filters_ * partials_.filter_stride, block.begin > pixels.begin);
            }
          });
        }));
        partials_.reduce(team, sums, parts_.pixels, frame[at_.out], p_.adds || !is_first);
      });
    });
  }

 private:
  static constexpr Index kBlock = 128, kFinePieces = 4;
  static constexpr Index kWindows = 8;  // gathered before any is read, since a load cannot take over two recent stores
  static constexpr Index kStripStride = skewed(kBlock * kGroup), kPanelStride = skewed(kBlock * kPanel);

  struct Parts {
    Index pixels, groups, strips, panels;
  };
  struct Task {
    const float *grad, *data;  // of its group
    Range pixels, strips, panels;
    float* memory;  // of its thread
  };

  // Each piece packs what it multiplies, so none waits for another. Those that share out pixels
  // pack nothing twice, but have more sums to add up. Returns the cost of one, of at most `most`.
  double share_out(Index most) {
    constexpr double kPack = 16, kAddUp = 48;  // in multiply-adds
    double least = kInfinity;
    for (Index groups = 1; groups <= std::min(most, sweep_.groups); ++groups)
      for (Index strips = 1; strips <= std::min(most / groups, strips_); ++strips)
        for (Index panels = 1; panels <= std::min(most / groups / strips, panels_); ++panels) {
          const Index pixels = std::min(most / groups / strips / panels, ceil_div(sweep_.pixels(), 16));
          const double rows = ceil_div(strips_, strips) * filters_ / double(strips_);
          const double columns = ceil_div(panels_, panels) * depth_ / double(panels_);
          const double per_pixel = rows * columns + kPack * (rows + columns + (runs_.size() > 1 ? depth_ : 0));
          const double cost = ceil_div(sweep_.groups, groups) * (ceil_div(sweep_.pixels(), pixels) * per_pixel + kAddUp * rows * columns);
          if (cost < least) least = cost, parts_ = {pixels, groups, strips, panels}, pieces = pixels * groups * strips * panels;
        }
    return least;
  }

  void multiply(const Task& task, float* sums, bool adds) const {
    const Index strips = task.strips.size(), panels = task.panels.size(), depth = task.pixels.size();
    // Meanwhile the gradients and the data of the next block are fetched.
    const Pixel next = sweep_.pixel(task.pixels.end);
    const Index row = std::max<Index>(sweep_.source_row(next, runs_.back().z, runs_.back().y), 0);
    const Index steps = ceil_div(strips * panels, 2) * std::max<Index>(ceil_div(filters_, kRows) / strips_, 1);
    auto walker = [&](const float* start, Index floats) {
      const Index step = sweep_.groups > 1 ? 0 : std::min<Index>(ceil_div(floats * sizeof(float), steps), 64);
      return Prefetch{reinterpret_cast<const char*>(start), step};
    };
    Prefetch ahead[] = {walker(task.grad + task.pixels.end * sweep_.filters, sweep_.filters),
                        walker(task.data + row + next.column * sweep_.x.step * sweep_.channels, sweep_.x.step * sweep_.channels)};
    const bool strips_stay = strips * kGroup < panels * kPanel;  // the smaller factor is the one to read again
    for (Index i = 0; i < strips * panels; ++i) {
      const Index strip = strips_stay ? i % strips : i / panels, panel = strips_stay ? i / strips : i % panels;
      const Index filter = (task.strips.begin + strip) * kGroup, first = (task.panels.begin + panel) * kPanel;
      multiply_group(task.memory + left_at_ + strip * kStripStride, std::min<Index>(kGroup, filters_ - filter),
                     task.memory + right_at_ + panel * kPanelStride, panel_width(depth_, first), depth,
                     sums + filter * partials_.filter_stride + first, partials_.filter_stride, adds, ahead[i % 2]);
    }
  }

  void pack_gradients(const Task& task) const {
    const Index end = std::min(task.strips.end * kGroup, filters_);
    for (Index i = 0; i < task.pixels.size(); ++i) {
      const float* grad = task.grad + (task.pixels.begin + i) * sweep_.filters;
      float* to = task.memory + left_at_ + i * kGroup;
      Index first = task.strips.begin * kGroup;
      for (; first + kGroup <= end; first += kGroup, to += kStripStride) copy_vectors(grad + first, kGroup, to);
      copy_vectors(grad + first, end - first, to);
    }
  }

  void pack_windows(const Task& task) const {
    const Index step = sweep_.x.step * sweep_.channels;
    sweep_.for_rows(task.pixels, [&](Pixel pixel, Index done, Index count) {
      const Run& run = runs_[0];
      const Index row = sweep_.source_row(pixel, run.z, run.y);
      if (runs_.size() == 1 && row >= 0 && run.inner.holds(pixel.column) && run.inner.holds(pixel.column + count - 1)) {
        const float* first = task.data + row + pixel.column * step + run.x * sweep_.channels;
        return to_panels(task, first, step, {done, done + count});
      }
      for (Index i = 0; i < count; i += kWindows, pixel.column += kWindows) {
        const Index some = std::min(kWindows, count - i);
        gather(task.data, pixel, some, task.memory);
        to_panels(task, task.memory, window_floats_, {done + i, done + i + some});
      }
    });
  }

  // Copies the windows of `count` neighbours, each as [tap][channel].
  void gather(const float* data, const Pixel& pixel, Index count, float* windows) const {
    const Index length = runs_[0].length * channels_, pitch = window_floats_, step = sweep_.x.step, channels = sweep_.channels;
    for (const Run run : runs_) {
      const Index row = sweep_.source_row(pixel, run.z, run.y);
      float* to = std::exchange(windows, windows + length);
      Index x = pixel.column * step + run.x;
      for (Index column = pixel.column; column < pixel.column + count; ++column, x += step, to += pitch) {
        if (row >= 0 && run.inner.holds(column)) {
          copy_vectors(data + row + x * channels, length, to);
          continue;
        }
        std::fill_n(to, length, 0.f);
        const Index first = std::max<Index>(x, 0), last = std::min(x + run.length, sweep_.x.size);
        if (row >= 0 && first < last) std::copy_n(data + row + first * channels, (last - first) * channels_, to + (first - x) * channels_);
      }
    }
  }

  void to_panels(const Task& task, const float* window, Index pitch, Range rows) const {
    const Index begin = task.panels.begin * kPanel, end = std::min(task.panels.end * kPanel, depth_);
    float* const right = task.memory + right_at_;
    for (Index row = rows.begin; row < rows.end; ++row, window += pitch) {
      float* to = right;
      Index first = begin;
      for (; first + kPanel <= end; first += kPanel, to += kPanelStride) copy_vectors(window + first, kPanel, to + row * kPanel);
      copy_vectors(window + first, end - first, to + row * round_up(end - first, kLanes));
    }
  }

  // Fills the last vector with zeros. The loop is no library call, which short copies would not repay.
  static INLINE void copy_vectors(const float* from, Index count, float* to) {
    for_vectors(0, count, [&](Index i, auto lanes) INLINE_LAMBDA {
      store(to + i, load(from + i, lanes));
      asm("");
    });
  }

  const Sweep sweep_;
  const WeightGradientParameters p_;
  const WeightGradientOperands at_;
  const std::vector<Run> runs_;
  const Index channels_, filters_;  // of one group
  const Index depth_, strips_, panels_;
  const Partials partials_;
  const Index window_floats_;
  Parts parts_;
  Index left_at_, right_at_, thread_floats_;  // in a thread's scratch, after its windows
};

}  // namespace

RoutinePtr direct_weights(const std::string& name, Given& given) {
  return name == "direct_weights" ? std::make_shared<DirectWeights>(given) : nullptr;
}

}  // namespace addback::ISA
