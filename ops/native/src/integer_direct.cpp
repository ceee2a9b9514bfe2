// Convolution of codes as a product of bytes, whose rows are the windows of some pixels.
//
// The instruction multiplies unsigned by signed bytes, so signed data gets 128 added on its way into
// the rows. Without VNNI it adds pairs in 16 bits: a column whose weights could saturate those
// takes the two halves of each pair apart, at half the speed.
#include "integer_epilogue.h"
#include "integer_tile.h"

namespace addback::ISA {
namespace {

constexpr int kHeight = kLanes == 16 ? 6 : 5;  // of a tile, beside the registers for products
constexpr Index kPassBytes = 16 << 10;          // of weights that stay in the first-level cache
constexpr Index kBlockBytes = 192 << 10;        // of rows that stay in the second

struct DirectParameters : Fields {
  bool NAMED(joins);
};

class Direct : public IntegerConvolution {
 public:
  explicit Direct(Given& given)
      : IntegerConvolution(given), runs_(sweep_.runs(DirectParameters{given}.joins)), channels_(sweep_.channels / sweep_.groups),
        filters_(sweep_.filters / sweep_.groups), run_bytes_(round_up(runs_[0].length * channels_, 4)),
        depth_(runs_.size() * run_bytes_), row_bytes_(round_up(depth_ - run_bytes_ + round_up(run_bytes_, sizeof(Bytes)), sizeof(Bytes))),
        column_(kHeader + depth_ / 4), panels_(ceil_div(filters_, kPanel)),
        grid_(share_out(sweep_.pixels(), sweep_.groups * panels_, p_.threads, 0.2 + 4.0 * filters_ / depth_ / kPanel)) {
    const Run& run = runs_[0];
    reads_in_place_ = !p_.is_signed && sweep_.taps() == 1 && channels_ % 4 == 0 && !run.z && !run.y && !run.x;
    streams_weights_ = depth_ * filters_ > 2 * kPassBytes;
    block_ = kHeight * (streams_weights_ ? std::clamp<Index>(kBlockBytes / std::max(depth_, filters_) / kHeight, 4, 40) : 16);
    rows_at_ = round_up(2 * block_ * sizeof(Index), 64);
    thread_bytes_ = rows_at_ + (reads_in_place_ ? 0 : round_up(block_ * row_bytes_, 64));
    scratch_bytes = thread_bytes_ * p_.threads;
    table_bytes += bytes_of(runs_);
    grid_.cut(kHeight, streams_weights_ ? block_ : 4 * kHeight, block_, streams_weights_ && sweep_.groups == 1);
    pieces = grid_.rectangles();
  }

  void run(const Frame& frame) const override {
    grid_.share([&](int thread, const Grid::Piece& piece) { compute(frame, static_cast<Byte*>(frame.scratch) + thread * thread_bytes_, piece); });
  }

 private:
  struct Block {
    Index* targets;  // where each pixel starts in the output
    const Byte** rows;
    const Sums* weights;  // of the group
    Index first_filter;
    IntegerEpilogue epilogue;
  };

  void compute(const Frame& frame, Byte* scratch, const Grid::Piece& piece) const {
    Block block{reinterpret_cast<Index*>(scratch), reinterpret_cast<const Byte**>(scratch) + block_, nullptr, 0, epilogue(frame)};
    const Range panels = piece.panels;
    for (Index group = panels.begin / panels_; group * panels_ < panels.end; ++group) {
      const Index first = group * panels_;
      block.weights = reinterpret_cast<const Sums*>(frame[at_.weights]) + group * ceil_div(filters_, kLanes) * column_;
      block.first_filter = group * filters_;
      if (piece.has_new_rows || sweep_.groups > 1) locate(frame[at_.data], group * channels_, piece.rows, block, scratch + rows_at_);
      multiply(block, piece.rows.size(), {std::max<Index>(panels.begin - first, 0), std::min(panels.end - first, panels_)},
               std::max<Index>(piece.next_panel - first, 0));
    }
  }

  void locate(const Byte* data, Index channel, Range pixels, const Block& block, Byte* spare) const {
    const Index step = sweep_.x.step * sweep_.channels, filters = sweep_.filters, row_bytes = row_bytes_;
    sweep_.for_rows(pixels, [&](const Pixel& pixel, Index done, Index count) INLINE_LAMBDA {
      const Index target = sweep_.target_pixel(pixel);
      for (Index i = 0; i < count; ++i) block.targets[done + i] = (target + i) * filters;
      if (reads_in_place_) {
        const Byte* first = data + sweep_.source_row(pixel, 0, 0) + pixel.column * step + channel;
        for (Index i = 0; i < count; ++i) block.rows[done + i] = first + i * step;
        return;
      }
      for (Index i = 0; i < count; ++i) block.rows[done + i] = spare + (done + i) * row_bytes;
      gather(data, channel, pixel, count, spare + done * row_bytes);
    });
  }

  // Copies the windows of `count` pixels in a row. A copy may run on into the next run, which comes later.
  void gather(const Byte* data, Index channel, const Pixel& pixel, Index count, Byte* rows) const {
    const Index pitch = sweep_.channels, step = sweep_.x.step, width = sweep_.x.size, row_bytes = row_bytes_;
    const Index length = runs_[0].length, copied = round_up(length * channels_, sizeof(Bytes));
    const Index last_safe = sweep_.images * sweep_.z.size * sweep_.y.size * width * pitch - copied;
    const Byte zero = p_.is_signed ? 128 : 0;
    const Index begin = pixel.column, end = begin + count;
    for (const Run& run : runs_) {
      const Index line = sweep_.source_row(pixel, run.z, run.y), origin = line + run.x * pitch + channel;
      const Index left = line < 0 ? end : std::clamp(run.inner.begin, begin, end);
      Index right = std::clamp(run.inner.end, left, end);
      while (right > left && origin + (right - 1) * step * pitch > last_safe) --right;
      auto at_border = [&](Index column) {
        Byte* to = rows + (column - begin) * row_bytes;
        std::memset(to, zero, run_bytes_);
        const Index x = column * step + run.x, inside = line < 0 ? 0 : std::min(length, width - x) * channels_;
        for (Index k = std::max<Index>(-x, 0) * channels_; k < inside; ++k) to[k] = data[origin + column * step * pitch + k] ^ zero;
      };
      for (Index column = begin; column < left; ++column) at_border(column);
      for (Index k = 0; k < copied; k += sizeof(Bytes))
        for (Index column = left; column < right; ++column) {
          const Bytes part = load_as<Bytes>(data + (origin + column * step * pitch + k)) ^ zero;
          std::memcpy(rows + (column - begin) * row_bytes + k, &part, sizeof part);
        }
      for (Index column = right; column < end; ++column) at_border(column);
      rows += run_bytes_;
    }
  }

  void multiply(const Block& block, Index pixels, Range panels, Index next_panel) const {
    const Index panel_bytes = kVectors * column_ * sizeof(Sums), whole = std::min(panels.end, filters_ / kPanel);
    // Under four rows, the multipliers wait for the weights.
    const Index rest = pixels % kHeight, even = std::max<Index>(pixels - (rest == 0 || rest >= 4 ? rest : rest + kHeight), 0);
    auto pass = [&](Range some, Index vectors) {
      const Sums* next = block.weights + (some.end < panels.end ? some.end : next_panel) * kVectors * column_;
      Prefetch ahead = walk(next, ceil_div(pixels, kHeight));
      if (!streams_weights_) ahead.step = 0;
      auto tiles = [&](Range rows, Index height) INLINE_LAMBDA {
        with_shape<kHeight>(height, vectors, [&](auto r, auto v) INLINE_LAMBDA {
          p_.has_vnni ? multiply_tiles<r, v, kKnowsVnni>(block, rows, some, ahead) : multiply_tiles<r, v, false>(block, rows, some, ahead);
        });
      };
      if (even) tiles({0, even}, kHeight);
      for_blocks({even, pixels}, kHeight, [&](Range rows) { tiles(rows, rows.size()); });
    };
    if (panels.begin < whole)
      for_blocks({panels.begin, whole}, streams_weights_ ? std::max<Index>(kPassBytes / panel_bytes, 1) : panels_, [&](Range some) { pass(some, kVectors); });
    if (whole < panels.end) pass({whole, panels.end}, ceil_div(filters_ % kPanel, kLanes));
  }

  template <int R, int V, bool kVnni>
  __attribute__((noinline)) void multiply_tiles(const Block& block, Range rows, Range panels, Prefetch& given) const {
    const IntegerEpilogue e = block.epilogue;
    const Index column = column_, steps = depth_ / 4, filters = filters_, first_filter = block.first_filter;
    const Sums ones = Sums{} + 0x10001;
    Prefetch ahead = given;
    for (Index top = rows.begin; top < rows.end; top += R) {
      const Index* targets = block.targets + top;
      for (Index panel = panels.begin; panel < panels.end; ++panel) {
        const Sums* weights = block.weights + panel * kVectors * column;
        Sums sums[R][V];
        bool may_saturate = false;
        UNROLL for (int v = 0; v < V; ++v) {
          UNROLL for (int r = 0; r < R; ++r) sums[r][v] = load_as<Sums>(weights + v * column);
          may_saturate |= load_as<std::int32_t>(weights + v * column + 1) != 0;
        }
        auto add_all = [&](auto add) INLINE_LAMBDA { add_products(sums, block.rows + top, weights + kHeader, column, steps, ahead, add); };
        if constexpr (kVnni)
          add_all([](Sums sum, Sums data, Sums w) INLINE_LAMBDA { return add_vnni_bytes(sum, data, w); });
        else if (__builtin_expect(may_saturate, false))
          add_all([&](Sums sum, Sums data, Sums w) INLINE_LAMBDA {
            return added(sum, dot_words(dot_byte_pairs(data, w & 0x00ff00ff), ones) + dot_words(dot_byte_pairs(data, w & 0xff00ff00), ones));
          });
        else
          add_all([&](Sums sum, Sums data, Sums w) INLINE_LAMBDA { return added(sum, dot_words(dot_byte_pairs(data, w), ones)); });
        e.finish<R, V>(targets, R, first_filter + panel * kPanel, std::min<Index>(filters - panel * kPanel, V * kLanes),
                       [&](int r, int v) INLINE_LAMBDA { return sums[r][v]; });
      }
    }
    given = ahead;
  }

  const std::vector<Run> runs_;  // all of one length
  const Index channels_, filters_;  // of a group
  const Index run_bytes_, depth_, row_bytes_, column_, panels_;
  Grid grid_;
  bool reads_in_place_, streams_weights_;
  Index block_, rows_at_, thread_bytes_;
};

struct FinishParameters : IntegerEpilogueParameters {
  Index NAMED(pixels), NAMED(filters);
};

struct FinishOperands : Fields {
  Input NAMED(sums), NAMED(table);
  Operand<const Byte, Presence::kOptional> NAMED(residual);
  Operand<Byte> NAMED(out);
};

// The epilogue alone, for sums from a float32 kernel.
class Finish : public Routine {
 public:
  explicit Finish(Given& given) : p_{{given}}, at_{given} {}

  void run(const Frame& frame) const override {
    parallel_for(p_.pixels, p_.pixels * p_.filters, [&](Index begin, Index end) {
      const IntegerEpilogue e(frame, p_, at_, p_.filters);
      const float* sums = frame[at_.sums];
      for (Index row = begin * e.filters; row < end * e.filters; row += e.filters) {
        Index c = 0;
        for (; c + 4 * kLanes <= e.filters; c += 4 * kLanes) e.finish<1, 4>(&row, c, [&](int, int v) INLINE_LAMBDA { return load(sums + row + c + v * kLanes); });
        for_vectors(c, e.filters, [&](Index first, auto lanes) {
          e.finish<1, 1>(&row, 1, first, lanes.count, [&](int, int) INLINE_LAMBDA { return load(sums + row + first, lanes); });
        });
      }
    });
  }

 private:
  const FinishParameters p_;
  const FinishOperands at_;
};

}  // namespace

RoutinePtr integer_direct(const std::string& name, Given& given) {
  if (name == "integer_direct") return std::make_shared<Direct>(given);
  if (name == "integer_finish") return std::make_shared<Finish>(given);
  return nullptr;
}

}  // namespace addback::ISA
