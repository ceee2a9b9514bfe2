// Convolution as a matrix product whose left factor is read from the image in place.
#include "bands.h"
#include "grid.h"

namespace addback::ISA {
namespace {

constexpr Index kJoinedChannels = 48;  // below, one tap is too short a loop, so neighbours are joined
// A deeper product is taken in chunks, so that a panel and a block of pixels stay in cache together.
// With AVX-512 the panels are four times as wide, and the second-level cache at least twice as large.
constexpr Index kMaxDepth = kLanes == 16 ? 768 : 1024;
constexpr Index kBlockFloats = kLanes == 16 ? 2 * kCachedFloats : kCachedFloats;
constexpr Index kChunk = 512;
constexpr Index kPassPanels = 512 / kPanel;  // whose sums wait in the cache for the next chunk

class Direct : public Banded {
 public:
  explicit Direct(Given& given)
      : Banded(given), runs_(sweep_.runs(sweep_.groups == 1 && sweep_.channels < kJoinedChannels)),
        run_depth_(runs_[0].length * sweep_.channels / sweep_.groups), depth_(runs_.size() * run_depth_),
        streams_weights_(depth_ * sweep_.filters > kCachedFloats || depth_ > kMaxDepth),
        zeros_(std::max<Index>(runs_[0].length * sweep_.channels, kPanel)), panels_(list_panels()), grid_(share_out()) {
    list_chunks();
    const bool has_chunks = chunks_.size() > 1;
    block_ = kRows * (streams_weights_ ? std::clamp<Index>(kBlockFloats / (has_chunks ? kChunk : depth_) / kRows, 9, 36) : 16);
    grid_.cut(kRows, (streams_weights_ ? 8 : 3) * kRows, block_, streams_weights_);
    pieces = grid_.rectangles();
    sums_at_ = round_up(block_ * (runs_.size() + 1) * sizeof(Index), 64);
    spare_at_ = sums_at_ + (has_chunks ? block_ * kPassPanels * kPanel * sizeof(float) : 0);
    thread_bytes_ = round_up(spare_at_ + (runs_[0].length > 1 ? (block_ * depth_ + kLanes) * sizeof(float) : 0), 64);
    scratch_bytes = thread_bytes_ * p_.threads;
    table_bytes += bytes_of(runs_, zeros_, panels_, chunks_);
  }

  void run(const Frame& frame) const override {
    grid_.share([&](int thread, const Grid::Piece& piece) { compute(frame, static_cast<char*>(frame.scratch) + thread * thread_bytes_, piece); });
  }

  void run_rows(const Frame& frame, Range rows, bool) const override {
    const Range pixels{rows.begin * sweep_.x.windows, rows.end * sweep_.x.windows}, panels{0, static_cast<Index>(panels_.size())};
    // All blocks but the last are whole tiles.
    for_blocks({0, ceil_div(pixels.size(), kRows)}, block_ / kRows, [&](Range tiles) {
      const Range some{pixels.begin + tiles.begin * kRows, std::min(pixels.begin + tiles.end * kRows, pixels.end)};
      compute(frame, static_cast<char*>(frame.scratch), {some, panels, 0, true});
    });
  }

 private:
  struct Panel {
    Index first, count, width;  // its filters, and their number in whole vectors
    Index weights, channel;     // the offsets of its weights, and of its group in a pixel
  };
  // Some rows of every panel. They start within a run, after `skip` of its elements.
  struct Chunk {
    Index begin, depth, run, skip;
    bool is_last;
  };
  struct Block {
    Index* targets;         // each pixel's number in the output
    const float** sources;  // [run][pixel]
    float* sums;            // of the chunks so far, as [panel][pixel][column]
    const float* weights;
    Epilogue epilogue;
  };

  std::vector<Panel> list_panels() const {
    const Index filters = sweep_.filters / sweep_.groups, channels = sweep_.channels / sweep_.groups;
    std::vector<Panel> panels;
    for (Index group = 0; group < sweep_.groups; ++group)
      for (Index first = 0; first < filters; first += kPanel)
        panels.push_back({group * filters + first, std::min<Index>(kPanel, filters - first), panel_width(filters, first),
                          (group * round_up(filters, kLanes) + first) * depth_, group * channels});
    return panels;
  }

  void list_chunks() {
    const Index size = depth_ > kMaxDepth ? round_up(ceil_div(depth_, ceil_div(depth_, kChunk)), kLine) : depth_;
    for (Index begin = 0; begin < depth_; begin += size)
      chunks_.push_back({begin, std::min(size, depth_ - begin), begin / run_depth_, begin % run_depth_, begin + size >= depth_});
  }

  // Pixels that are shared out stay in one core's cache from layer to layer, but then every core
  // fetches all the weights.
  Grid share_out() const {
    constexpr double kFetchWeight = 8, kFetchValue = kLanes == 16 ? 16 : 4;  // in multiply-adds
    return Grid(sweep_.pixels(), panels_.size(), p_.threads, [&](double rows, double panels, bool shares_rows) {
      const double columns = panels * sweep_.filters / panels_.size();
      return columns * depth_ * (rows + kFetchWeight) + shares_rows * rows * (sweep_.channels + columns) * kFetchValue;
    });
  }

  void compute(const Frame& frame, char* scratch, const Grid::Piece& piece) const {
    const Block block{reinterpret_cast<Index*>(scratch), reinterpret_cast<const float**>(scratch) + block_,
                      reinterpret_cast<float*>(scratch + sums_at_), frame[at_.weights], {frame, p_, at_, sweep_.filters}};
    if (piece.has_new_rows) locate(frame[at_.data], piece.rows, block, reinterpret_cast<float*>(scratch + spare_at_));
    streams_weights_ ? stream_weights(block, piece) : stream_pixels(block, piece.rows.size(), piece.panels);
  }

  // The weights stay in cache, so each tile of pixels meets all panels at once.
  void stream_pixels(const Block& block, Index pixels, Range panels) const {
    Prefetch none{reinterpret_cast<const char*>(block.weights), 0};
    for (Range alike{panels.begin, panels.begin}; alike.begin < panels.end; alike.begin = alike.end) {
      while (alike.end < panels.end && panels_[alike.end].count == panels_[alike.begin].count) ++alike.end;
      multiply_at_once(block, pixels, alike, none);
    }
  }

  // For a product of one chunk, and panels of as many filters.
  void multiply_at_once(const Block& block, Index pixels, Range panels, Prefetch& ahead) const {
    // Under four rows, the multipliers wait for their own results.
    const Index rest = pixels % kRows, whole = std::max<Index>(pixels - (rest == 0 || rest >= 4 ? rest : rest + kRows), 0);
    const Panel& first = panels_[panels.begin];
    with_width(first.width, [&](auto type) {
      using T = typename decltype(type)::type;
      if (first.count == first.width) return multiply_whole_tiles<T>(block, whole, panels, Whole{}, ahead);
      multiply_whole_tiles<T>(block, whole, panels, Part{static_cast<int>(first.count % kLanes)}, ahead);
    });
    for_blocks({whole, pixels}, kRows, [&](Range rows) { multiply(block, rows, panels, chunks_[0], nullptr, ahead); });
  }

  // A shallow tile is soon done, so little must happen between two.
  template <class T, class Lanes>
  __attribute__((noinline)) void multiply_whole_tiles(const Block& block, Index count, Range panels, Lanes last, Prefetch& given) const {
    const Epilogue e = block.epilogue;
    const Index pixel_floats = sweep_.x.step * sweep_.channels, lead = streams_weights_ ? 0 : 2 * kRows * sweep_.x.spacing;
    const Index run_depth = run_depth_, run_stride = block_, all_runs = runs_.size() * block_;
    const Index step = std::min<Index>(ceil_div(kRows * pixel_floats * sizeof(float), panels.size() * depth_), 64);
    const Panel *begin = panels_.data() + panels.begin, *end = begin + panels.size();
    Prefetch ahead = given;  // of the weights to come, or else of the pixels
    for (Index top = 0; top < count; top += kRows) {
      const float* const* sources = block.sources + top;
      if (lead) ahead = {reinterpret_cast<const char*>(sources[all_runs - run_stride] + 2 * kRows * pixel_floats), step};
      Index pixels[kRows];
      UNROLL for (int r = 0; r < kRows; ++r) pixels[r] = block.targets[top + r];
      for (const Panel* panel = begin; panel != end; ++panel) {
        const Index first = panel->first;
        // The rows are too far apart for the hardware to follow.
        UNROLL for (int r = 0; r < kRows; ++r) prefetch(e.out + pixels[r] * e.pitch + (lead * e.pitch + first), T::vectors * kLanes);
        if (e.residual) {
          UNROLL for (int r = 0; r < kRows; ++r) prefetch(e.residual + pixels[r] * e.filters + (lead * e.filters + first), T::vectors * kLanes);
        }
        T tile;
        start(tile, e.bias ? e.bias + first : zeros_.data(), last);
        const float* weights = block.weights + panel->weights;
        Index run = 0;
        do {
          add_run(tile, sources + run, panel->channel, weights, run_depth, ahead);
          weights += run_depth * T::vectors * kLanes;
        } while ((run += run_stride) < all_runs);
        auto finish_vectors = [&](int from, int to, auto lanes) INLINE_LAMBDA {
          e.finish_all(lanes, [&](auto visit) INLINE_LAMBDA {
            tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA {
              if (v >= from && v < to) visit(sum, pixels[r], first + v * kLanes);
            });
          });
        };
        constexpr int kWhole = T::vectors - std::is_same_v<Lanes, Part>;
        finish_vectors(0, kWhole, Whole{}), finish_vectors(kWhole, T::vectors, last);
      }
    }
    given = ahead;
  }

  template <class T, class Lanes>
  static INLINE void start(T& tile, const float* bias, Lanes last) {
    tile.each([&](int, int v, Vec& sum) INLINE_LAMBDA { sum = v + 1 < T::vectors ? load(bias + v * kLanes) : load(bias + v * kLanes, last); });
  }

  void stream_weights(const Block& block, const Grid::Piece& piece) const {
    const Range panels = piece.panels;
    const Index pixels = piece.rows.size(), tiles = ceil_div(pixels, kRows);
    for_blocks(panels, chunks_.size() > 1 ? kPassPanels : panels.size(), [&](Range pass) {
      for (const Chunk& chunk : chunks_)
        for (Index p = pass.begin; p < pass.end; ++p) {
          const bool ends_pass = p + 1 == pass.end;
          const Panel& next = panels_[ends_pass && !chunk.is_last ? pass.begin : p + 1 < panels.end ? p + 1 : piece.next_panel];
          const Index next_row = !ends_pass ? chunk.begin : chunk.is_last ? 0 : chunk.begin + chunk.depth;
          Prefetch ahead = Prefetch::over(block.weights + next.weights + next_row * next.width, chunk.depth, next.width, tiles);
          if (chunks_.size() == 1) {
            multiply_at_once(block, pixels, {p, p + 1}, ahead);
            continue;
          }
          for_blocks({0, pixels}, kRows, [&](Range rows) {
            multiply(block, rows, {p, p + 1}, chunk, block.sums + ((p - pass.begin) * block_ + rows.begin) * kPanel, ahead);
          });
        }
    });
  }

  // A run that is all padding points at the zeros. One that is partly so is copied to `spare`.
  void locate(const float* source, Range pixels, const Block& block, float* spare) const {
    const Index channels = sweep_.channels, step = sweep_.x.step, spacing = sweep_.x.spacing;
    sweep_.for_rows(pixels, [&](const Pixel& pixel, Index done, Index count) INLINE_LAMBDA {
      const Index target = sweep_.target_pixel(pixel), begin = pixel.column, end = begin + count;
      for (Index i = 0; i < count; ++i) block.targets[done + i] = target + i * spacing;
      const float** found = block.sources + done;
      for (const Run& run : runs_) {
        const Index row = sweep_.source_row(pixel, run.z, run.y);
        const Index left = std::clamp(run.inner.begin, begin, end), right = std::clamp(run.inner.end, left, end);
        auto at_border = [&](Index column) -> const float* {
          const Index x = column * step + run.x, first = std::max<Index>(x, 0), last = std::min(x + run.length, sweep_.x.size);
          if (first >= last) return zeros_.data();
          std::fill_n(spare, run_depth_, 0.f);
          std::copy_n(source + row + first * channels, (last - first) * channels, spare + (first - x) * channels);
          return (spare += run_depth_) - run_depth_;
        };
        if (row < 0) {
          std::fill_n(found, count, zeros_.data());
        } else {
          for (Index i = begin; i < left; ++i) found[i - begin] = at_border(i);
          const float* inside = source + (row + (left * step + run.x) * channels);
          for (Index i = left; i < right; ++i, inside += step * channels) found[i - begin] = inside;
          for (Index i = right; i < end; ++i) found[i - begin] = at_border(i);
        }
        found += block_;
      }
    });
  }

  // The panels are of one width.
  INLINE void multiply(const Block& block, Range rows, Range panels, const Chunk& chunk, float* sums, Prefetch& ahead) const {
    with_tile(rows.size(), panels_[panels.begin].width, [&](auto type) INLINE_LAMBDA {
      multiply_tiles<typename decltype(type)::type>(block, rows.begin, panels, chunk, sums, ahead);
    });
  }

  template <class T>
  __attribute__((noinline)) void multiply_tiles(const Block& block, Index top, Range panels, const Chunk& chunk, float* sums,
                                                Prefetch& ahead) const {
    constexpr Index kWidth = T::vectors * kLanes;
    const Epilogue& e = block.epilogue;
    const Index* targets = block.targets + top;
    for (; panels.size(); ++panels.begin) {
      const Panel& panel = panels_[panels.begin];
      const Index first = panel.first;
      if (chunk.is_last) {
        UNROLL for (int r = 0; r < T::rows; ++r) prefetch(e.out + targets[r] * e.pitch + first, kWidth);
        if (e.residual) {
          UNROLL for (int r = 0; r < T::rows; ++r) prefetch(e.residual + targets[r] * e.filters + first, kWidth);
        }
      }
      T tile;
      if (e.bias && chunk.is_last) start(tile, e.bias + first, Part{static_cast<int>(panel.count - kWidth + kLanes)});
      accumulate(tile, block.sources + top, block.weights + panel.weights, panel.channel, chunk, ahead);
      if (chunk.begin > 0) tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA { sum += load(sums + r * kPanel + v * kLanes); });
      if (!chunk.is_last) {
        tile.store_to(sums, kPanel);
      } else if (panel.count == kWidth) {
        Index pixels[T::rows];
        UNROLL for (int r = 0; r < T::rows; ++r) pixels[r] = targets[r];
        e.finish_all(Whole{}, [&](auto visit) INLINE_LAMBDA {
          tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA { visit(sum, pixels[r], first + v * kLanes); });
        });
      } else {
        alignas(64) float ragged[kRows * kPanel];
        tile.store_to(ragged, kPanel);
        finish(ragged, T::rows, e, targets, panel);
      }
    }
  }

  template <class T>
  INLINE void accumulate(T& tile, const float* const* sources, const float* weights, Index channel, const Chunk& chunk,
                         Prefetch& ahead) const {
    weights += chunk.begin * T::vectors * kLanes, sources += chunk.run * block_;
    for (Index left = chunk.depth, skip = chunk.skip; left > 0; skip = 0, sources += block_) {
      const Index depth = std::min(left, run_depth_ - skip);
      add_run(tile, sources, channel + skip, weights, depth, ahead);
      weights += depth * T::vectors * kLanes, left -= depth;
    }
  }

  template <class T>
  INLINE void add_run(T& tile, const float* const* sources, Index offset, const float* weights, Index depth, Prefetch& ahead) const {
    if (__builtin_expect(sources[0] == zeros_.data(), false)) {
      bool is_padding = true;
      UNROLL for (int r = 1; r < T::rows; ++r) is_padding &= sources[r] == sources[0];
      if (is_padding) return;
    }
    const float* rows[T::rows];
    UNROLL for (int r = 0; r < T::rows; ++r) rows[r] = sources[r] + offset;
    tile.add_rows(rows, weights, depth, ahead);
  }

  // For a panel whose last vector is not full.
  __attribute__((noinline)) static void finish(const float* sums, Index rows, Epilogue epilogue, const Index* targets, const Panel& panel) {
    for_vectors(panel.first, panel.first + panel.count, [&](Index c, auto lanes) {
      for (Index r = 0; r < rows; ++r) epilogue.finish(load(sums + r * kPanel + c - panel.first), targets[r], c, lanes);
    });
  }

  const std::vector<Run> runs_;  // all of one length
  const Index run_depth_, depth_;
  const bool streams_weights_;
  const std::vector<float> zeros_;
  const std::vector<Panel> panels_;
  Grid grid_;
  std::vector<Chunk> chunks_;
  Index block_;
  Index sums_at_, spare_at_;  // in a thread's scratch
};

}  // namespace

RoutinePtr direct(const std::string& name, Given& given) {
  if (name == "direct") return std::make_shared<Direct>(given);
  return nullptr;
}

}  // namespace addback::ISA
