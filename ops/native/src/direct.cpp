// Dense convolution as a matrix product whose left factor is read from the image in place.
#include "bands.h"
#include "weights.h"

namespace addback::ISA {
namespace {

class Direct : public Banded {
 public:
  explicit Direct(Given& given)
      : Banded(given), p_{given}, runs_(sweep_.runs.size()),
        depth_(sweep_.taps * sweep_.channels), panels_(ceil_div(sweep_.filters, kPanel)),
        streams_weights_(depth_ * sweep_.filters > kCachedFloats) {
    block_ = kRows * (streams_weights_ ? std::clamp<Index>(kCachedFloats / depth_ / kRows, 9, 36) : 16);
    // Threads share out pixels, which then stay in one core's cache from layer to layer, unless the
    // weights are the larger part.
    const Index pixels = sweep_.pixels();
    const bool few_pixels = pixels < kRows * p_.threads || pixels * (depth_ + sweep_.filters) < depth_ * sweep_.filters;
    for (Index parts = 2; few_pixels && parts <= p_.threads; ++parts)
      if (p_.threads % parts == 0 && round_up(panels_, parts) * 8 <= panels_ * 9) column_parts_ = parts;
    thread_bytes_ = round_up(block_ * ((runs_ + 1) * sizeof(Index) + depth_ * sizeof(float)), 64);
    scratch_bytes = thread_bytes_ * p_.threads;
  }

  void run(const Frame& frame) const override {
    in_crews(p_.threads, false, [&](Crew crew) {
      const Index parts = crew.count == p_.threads ? column_parts_ : 1;
      const Range pixels = Range{0, sweep_.pixels()}.piece(crew.number / parts, crew.count / parts);
      const Range panels = Range{0, panels_}.piece(crew.number % parts, parts);
      char* scratch = static_cast<char*>(frame.scratch) + crew.number * thread_bytes_;
      const Epilogue epilogue(frame, p_, at_, sweep_.filters);
      for_blocks(pixels, block_, [&](Range block) { run_block(frame, epilogue, scratch, block, panels); });
    });
  }

  void run_rows(const Frame& frame, Range rows) const override {
    const Epilogue epilogue(frame, p_, at_, sweep_.filters);
    for_blocks({rows.begin * sweep_.columns, rows.end * sweep_.columns}, block_, [&](Range block) {
      run_block(frame, epilogue, static_cast<char*>(frame.scratch), block, {0, panels_});
    });
  }

 private:
  struct Parameters : EpilogueParameters {
    Index NAMED(threads);
  };
  struct Block {
    Index* targets;        // each pixel's number in the output
    const float** sources;  // [run][pixel]
  };

  void run_block(const Frame& frame, const Epilogue& epilogue, char* scratch, Range pixels, Range panels) const {
    const Block block{reinterpret_cast<Index*>(scratch), reinterpret_cast<const float**>(scratch) + block_};
    float* spare = reinterpret_cast<float*>(block.sources + block_ * runs_);
    locate(frame[at_.data], pixels, block, spare);
    const float* weights = frame[at_.weights];
    const Range all{0, pixels.size()};
    // Whole panels are finished in registers; a narrow last one, or one with slopes, in memory.
    const Index whole = epilogue.slope ? 0 : sweep_.filters / kPanel;
    if (!streams_weights_) {
      const Range quick{panels.begin, std::clamp(whole, panels.begin, panels.end)};
      NoPrefetch none;
      return for_blocks(all, kRows, [&](Range rows) {
        multiply(block, rows, weights, quick, epilogue, none);
        for (Index p = quick.end; p < panels.end; ++p) multiply_slowly(block, rows, weights, p, epilogue, {scratch, 0});
      });
    }
    const Index step = ceil_div(kPanel * sizeof(float), ceil_div(all.size(), kRows));
    for (Index p = panels.begin; p < panels.end; ++p) {
      const Index next = p + 1 < panels.end ? p + 1 : panels.begin;
      Prefetch ahead{reinterpret_cast<const char*>(weights + next * kPanel * depth_), step};
      for_blocks(all, kRows, [&](Range rows) {
        if (p < whole) return multiply(block, rows, weights, {p, p + 1}, epilogue, ahead);
        ahead = multiply_slowly(block, rows, weights, p, epilogue, ahead);
      });
    }
  }

  void locate(const float* source, Range pixels, const Block block, float* spare) const {
    const Index runs = runs_, stride = block_;
    for (Index i = 0; i < pixels.size();) {
      Pixel pixel = sweep_.pixel(pixels.begin + i);
      const bool row_is_inside = sweep_.inner_rows.holds(pixel.row);
      const Index end = std::min(pixels.size(), i + sweep_.columns - pixel.column);
      const Index in_step = sweep_.step_x * sweep_.channels, out_step = sweep_.out_step_x;
      Index corner = sweep_.source_offset(pixel.image, pixel.row * sweep_.step_y, pixel.column * sweep_.step_x);
      for (Index target = sweep_.target_pixel(pixel); i < end; ++i, ++pixel.column, corner += in_step, target += out_step) {
        block.targets[i] = target;
        const bool is_inside = row_is_inside && sweep_.inner_columns.holds(pixel.column);
        for (Index run = 0; run < runs; ++run) {
          const Run& taps = sweep_.runs[run];
          const float* found = is_inside ? source + (corner + taps.offset) : sweep_.read(source, pixel, taps, spare);
          if (found == spare) spare += taps.length * sweep_.channels;
          block.sources[run * stride + i] = found;
        }
      }
    }
  }

  template <class T, class Ahead>
  INLINE void accumulate(T& tile, const Block& block, Index top, const float* panel, Ahead& ahead) const {
    const float* const* sources = block.sources + top;
    for (const Run& run : sweep_.runs) {
      const Index depth = run.length * sweep_.channels;
      tile.add_rows(sources, panel, depth, ahead);
      panel += depth * T::vectors * kLanes, sources += block_;
    }
  }

  // The steps of Epilogue::finish, with each branch taken once for the whole tile.
  template <class Ahead>
  __attribute__((noinline)) void multiply(const Block& block, Range rows, const float* weights, Range panels,
                                          const Epilogue& e, Ahead& ahead) const {
    with_rows(rows.size(), [&](auto type) INLINE_LAMBDA {
      using T = typename decltype(type)::type;
      const Index* targets = block.targets + rows.begin;
      for (Index first = panels.begin * kPanel; first < panels.end * kPanel; first += kPanel) {
        // The rows are too far apart for the hardware to follow. A shallow product needs a head start.
        const Index lead = std::is_same_v<Ahead, Prefetch> ? 0 : 2 * kRows * sweep_.out_step_x;
        UNROLL for (int r = 0; r < T::rows; ++r) prefetch(e.out + (targets[r] + lead) * e.pitch + first, kPanel);
        if (e.residual) {
          UNROLL for (int r = 0; r < T::rows; ++r) prefetch(e.residual + (targets[r] + lead) * e.filters + first, kPanel);
        }
        T tile;
        auto add = [&](const float* from, Index pitch) INLINE_LAMBDA {
          tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA { sum += load(from + targets[r] * pitch + v * kLanes); });
        };
        if (e.bias) tile.each([&](int, int v, Vec& sum) INLINE_LAMBDA { sum = load(e.bias + first + v * kLanes); });
        accumulate(tile, block, rows.begin, weights + first * depth_, ahead);
        if (e.residual) add(e.residual + first, e.filters);
        if (e.clamps) {
          const Vec low = splat(e.low), high = splat(e.high);
          tile.each([&](int, int, Vec& sum) INLINE_LAMBDA { sum = clamp(sum, low, high); });
        }
        if (e.swishes) tile.each([&](int, int, Vec& sum) INLINE_LAMBDA { sum = hard_swish(sum); });
        float* out = e.out + first;
        if (e.adds) add(out, e.pitch);
        Index at[T::rows];
        UNROLL for (int r = 0; r < T::rows; ++r) at[r] = targets[r] * e.pitch;
        tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA { store(out + at[r] + v * kLanes, sum); });
      }
    });
  }

  __attribute__((noinline)) Prefetch multiply_slowly(const Block& block, Range rows, const float* weights, Index panel,
                                                     const Epilogue& epilogue, Prefetch ahead) const {
    const Index first = panel * kPanel;
    alignas(64) float sums[kRows * kPanel];
    with_tile(rows.size(), panel_width(sweep_.filters, first), [&](auto type) INLINE_LAMBDA {
      typename decltype(type)::type tile;
      accumulate(tile, block, rows.begin, weights + first * depth_, ahead);
      tile.store_to(sums, kPanel);
    });
    finish(sums, rows.size(), epilogue, block.targets + rows.begin, first);
    return ahead;
  }

  void finish(const float* sums, Index rows, Epilogue epilogue, const Index* targets, Index first) const {
    for_vectors(first, std::min<Index>(first + kPanel, sweep_.filters), [&](Index c, auto lanes) {
      const Vec bias = epilogue.bias_at(c, lanes);
      for (Index r = 0; r < rows; ++r)
        epilogue.finish(load(sums + r * kPanel + c - first) + bias, targets[r], c, lanes);
    });
  }

  const Parameters p_;
  Index runs_, depth_, panels_;
  bool streams_weights_;
  Index block_, column_parts_ = 1;
};

}  // namespace

RoutinePtr direct(const std::string& name, Given& given) {
  if (name == "direct") return std::make_shared<Direct>(given);
  return nullptr;
}

}  // namespace addback::ISA
