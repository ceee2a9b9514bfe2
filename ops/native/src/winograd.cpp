// Convolution by Winograd's F(MxM, 3x3), on channels-last images.
// A block of tiles is transformed, multiplied once for each position in a tile, and transformed back
// while it is still in cache. Tiles whose values differ too much in size are computed directly
// instead: see winograd_range.h.
//
// Transformed weights are four times as large. So only small ones are kept that way. Others
// are transformed along their columns when packed, and along their rows late, a piece at a time.
#include "winograd.h"

#include "epilogue.h"
#include "pieces.h"
#include "weights.h"

namespace addback::ISA {
namespace {

constexpr Index kChunk = kVectors > 2 ? 64 : 128;  // rows of a panel that are transformed late at once
constexpr Index kPiece = skewed(kChunk * kPanel);
constexpr Index kTap = WeightView::kBlock * kPanel;

struct WeightForm : Fields {
  WeightView NAMED(view);  // of the weights in the default layout
  bool NAMED(transforms_late);

  Index planes() const { return view.taps() / 9; }
  Index depth() const { return planes() * view.depth; }
  // The distance between the transformed weights of two positions. ops/native/algorithms.py agrees.
  Index position_stride() const { return skewed(depth() * round_up(view.columns, kLanes)); }
  Index row_stride() const { return 3 * position_stride(); }  // between rows of positions, if late

  // Copies a block of one plane's weights to to[tap * kTap][row][width].
  void copy(const float* weights, const float* factors, Index plane, Index first, Index width, Range rows, float* to) const {
    view.read(weights, factors, 0, first, width, rows, [=](Index tap, Index row, Index column, Vec values) INLINE_LAMBDA {
      if (Range{0, 9}.holds(tap -= 9 * plane)) store(to + tap * kTap + (row - rows.begin) * width + column, values);
    });
  }
};

// Into [position][panel][depth][column], or if late into [row of positions][panel][depth][3][column].
template <class T>
class Pack : public Routine {
 public:
  explicit Pack(Given& given) : form_{given}, at_{given} { table_bytes = bytes_of(form_.view.slots); }

  void run(const Frame& frame) const override {
    const Index depth = form_.depth(), channels = form_.view.depth;
    form_.view.for_each_block(kPanel, [&](Index, Index first, Index width, Range rows) {
      alignas(64) float taps[9 * kTap];
      for (Index plane = 0; plane * channels < depth; ++plane) {
        form_.copy(frame[at_.weights], frame[at_.factors], plane, first, width, rows, taps);
        const Index start = first * depth + (plane * channels + rows.begin) * width;
        if (form_.transforms_late) transform_columns(taps, rows.size(), width, frame[at_.out] + 3 * start, form_.row_stride());
        if (!form_.transforms_late) transform(taps, rows.size() * width, frame[at_.out] + start, form_.position_stride());
      }
    });
  }

 private:
  static void transform(const float* taps, Index count, float* out, Index stride) {
    for (Index i = 0; i < count; i += kLanes) {
      float* to = out + i;
      transform_2d<3, T::W, T::weight>([&](int y, int x) INLINE_LAMBDA { return load(taps + (y * 3 + x) * kTap + i); },
                                       [&](int, int, Vec value) INLINE_LAMBDA { store(to, value), to += stride; });
    }
  }

  static void transform_columns(const float* taps, Index rows, Index width, float* to, Index stride) {
    for (Index row = 0; row < rows; ++row)
      for (int x = 0; x < 3; ++x)
        for (Index i = row * width; i < (row + 1) * width; i += kLanes, to += kLanes) {
          const Vec column[3] = {load(taps + x * kTap + i), load(taps + (3 + x) * kTap + i), load(taps + (6 + x) * kTap + i)};
          Vec positions[T::W];
          T::weight(column, positions);
          UNROLL for (int y = 0; y < T::W; ++y) store(to + y * stride, positions[y]);
        }
  }

  const WeightForm form_;
  const PackOperands at_;
};

template <class T>
class Forward : public Winograd<T> {
  using Base = Winograd<T>;
  using Base::M, Base::N, Base::kPositions, Base::sweep_, Base::tiles_;
  using typename Base::Place;

 public:
  explicit Forward(Given& given)
      : Base(given), p_{given}, form_{given}, unpacked_{given}, at_{given}, depth_(form_.depth()),
        is_late_(form_.transforms_late), panels_(ceil_div(sweep_.filters, kPanel)),
        round_depth_(round_up(ceil_div(sweep_.channels, ceil_div(sweep_.channels, kMaxRound)), kSlice)),
        in_row_(is_late_ ? kChunk : skewed(round_depth_)), out_row_(skewed(sweep_.filters)) {
    // Larger weights come from further away, and need more tiles to pay for the trip.
    const Index weights = depth_ * sweep_.filters;
    const Index fitting = kBlockFloats / (kPositions * (round_depth_ + sweep_.filters));
    const Index limit = weights > 128 * 128 ? std::clamp<Index>(round_up(fitting, 12), 36, 72) : weights > 64 * 64 ? 36 : 18;
    together_ = p_.threads > 1 && tiles_ < limit * p_.threads * 2 / 3;
    block_ = together_ ? ceil_div(tiles_, ceil_div(tiles_, std::clamp<Index>(8 * p_.threads, 96, kMaxBlock))) : std::min(limit, tiles_);
    share_out();
    in_stride_ = skewed(block_ * in_row_), out_stride_ = skewed(block_ * out_row_);
    out_at_ = (is_late_ ? ceil_div(round_depth_, kChunk) : 1) * kPositions * in_stride_;
    evidence_at_ = out_at_ + kPositions * out_stride_;
    crew_floats_ = evidence_at_ + round_up(block_ * in_slices_ * sizeof(Evidence) / sizeof(float), kLine);
    this->scratch_bytes = (together_ ? 1 : p_.threads) * crew_floats_ * sizeof(float);
    this->table_bytes += bytes_of(form_.view.slots);
  }

  void run(const Frame& frame) const override {
    Dealer dealer(p_.threads);
    in_crews(p_.threads, together_, [&](Crew crew) {
      float* scratch = static_cast<float*>(frame.scratch) + crew.number * crew_floats_;
      const Index blocks = round_up(ceil_div(tiles_, block_), crew.count);
      auto compute_blocks = one_by_one([&](Index block) {
        compute(frame, Range{0, tiles_}.piece(block, blocks), scratch, crew, dealer);
        if (block + 1 < blocks) crew.sync();
      });
      together_ ? compute_blocks(Range{0, blocks}) : dealer.deal(whole_team(), blocks, compute_blocks);
    });
  }

 private:
  static constexpr Index kMaxBlock = 256, kDirectTiles = 96 / (M * M);
  static constexpr Index kMaxRound = T::stride == 1 ? 512 : 128;
  static constexpr Index kBlockFloats = 2 << 20;  // a thread's share of the last-level cache, at best
  static constexpr Index kSlice = 32;  // channels that stay with one thread

  struct Unpacked : Fields {
    Input NAMED(unpacked);  // the weights as they were before packing
    OptionalInput NAMED(factors);
  };
  struct Block {
    float *in, *out;     // [position][tile][channel]; for late transforms, `in` is that for each chunk
    Evidence* evidence;  // [tile][slice]
    Index count;
    Place places[kMaxBlock];
  };
  // The channels that are transformed and multiplied at once. More would not stay in cache.
  struct Round {
    Index plane;
    Range channels;
    Index row;  // of the weights, for the first of them
  };
  // The tiles of a block that need one position. Those at an image's edge do without the last.
  struct Users {
    Index count;
    std::uint8_t tiles[kMaxBlock];

    void find(const Block& block, Range among, int y, int x) {
      Index found = 0;
      for (Index i = among.begin; i < among.end; ++i) {
        tiles[found] = i;
        found += y < T::positions(block.places[i].rows) && x < T::positions(block.places[i].columns);
      }
      count = found;
    }
  };

  // With few tiles for many threads, their channels are shared out too.
  void share_out() {
    const Index wanted = together_ ? 4 * p_.threads : 1;
    auto slices = [&](Index channels) { return std::min(ceil_div(wanted, block_), ceil_div(channels, kSlice)); };
    in_slices_ = slices(round_depth_), out_slices_ = slices(sweep_.filters);
    // The more panels a pass has, the less often the tiles are fetched, but its sums must stay in cache.
    const Index most = std::clamp<Index>(panels_ * N / (2 * wanted), 1, std::max<Index>(kCachedFloats / (N * block_ * kPanel), 4));
    passes_ = round_up(ceil_div(panels_, most), most > 1 && together_ ? 2 : 1);
    const Index whole_tasks = is_late_ ? passes_ * N : kPositions * panels_;
    tile_parts_ = std::min(ceil_div(ceil_div(3 * wanted, 4), whole_tasks), ceil_div(block_, 8));
    tasks_ = whole_tasks * tile_parts_;
    this->pieces = together_ ? std::min(block_ * std::min(in_slices_, out_slices_), tasks_) : tiles_;
  }

  void compute(const Frame& frame, Range tiles, float* scratch, const Crew& crew, Dealer& dealer) const {
    Block block{scratch, scratch + out_at_, reinterpret_cast<Evidence*>(scratch + evidence_at_), tiles.size(), {}};
    for (Index i = 0; i < block.count; ++i) block.places[i] = this->place(tiles.begin + i);
    for (Index plane = 0; plane < sweep_.z.tap_count(); ++plane)
      for (Index first = 0; first < sweep_.channels; first += round_depth_) {
        const Round round{plane, {first, std::min(first + round_depth_, sweep_.channels)}, plane * sweep_.channels + first};
        dealer.deal(crew, block.count * in_slices_, one_by_one([&](Index i) {
          if (round.row == 0) block.evidence[i] = Evidence();
          transform_input(frame[at_.data], block, round, i / in_slices_, i % in_slices_);
        }));
        crew.sync();
        dealer.deal(crew, tasks_, [&](Range tasks) {
          is_late_ ? multiply_late(block, round, frame[at_.weights], tasks) : multiply_kept(block, round, frame[at_.weights], tasks);
        });
        crew.sync();
      }
    finish(frame, block, crew, dealer);
  }

  static Range slice_of(Index channels, Index slice, Index slices) {
    const Range units = Range{0, ceil_div(channels, kSlice)}.piece(slice, slices);
    return {std::min(units.begin * kSlice, channels), std::min(units.end * kSlice, channels)};
  }

  __attribute__((noinline)) void transform_input(const float* data, const Block& block, const Round& round, Index tile, Index slice) const {
    const Index first = round.channels.begin, jump = is_late_ ? kPositions * in_stride_ : kChunk;
    const Range mine = slice_of(round.channels.size(), slice, in_slices_);
    float* to = block.in + tile * in_row_;
    const float* pixels[N][N];
    this->find_inputs(data, block.places[tile], round.plane, pixels);
    this->scatter_inputs(pixels, block.places[tile], {first + mine.begin, first + mine.end}, in_stride_,
                         block.evidence[tile * in_slices_ + slice], [=](Index c) INLINE_LAMBDA {
                           const std::size_t row = c - first;
                           return to + row / kChunk * jump + row % kChunk;
                         });
  }

  __attribute__((noinline)) void multiply(const Users& users, const float* in, const float* panel, Index width, Index depth,
                                          float* out, bool adds, Prefetch& ahead) const {
    const Index in_row = in_row_, out_row = out_row_;
    for (Index top = 0; top < users.count;) {
      // Under four rows, the multipliers wait for their own results.
      const Index left = users.count - top, count = left <= kRows ? left : left < kRows + 4 ? left / 2 : kRows;
      with_tile(count, width, [&](auto type) INLINE_LAMBDA {
        typename decltype(type)::type tile;
        const float* rows[tile.rows];
        UNROLL for (int r = 0; r < tile.rows; ++r) rows[r] = in + users.tiles[top + r] * in_row;
        UNROLL for (int r = 0; r < tile.rows; ++r) prefetch(out + users.tiles[top + r] * out_row, tile.vectors * kLanes);
        tile.add_rows(rows, panel, depth, ahead);
        float* to[tile.rows];
        UNROLL for (int r = 0; r < tile.rows; ++r) to[r] = out + users.tiles[top + r] * out_row;
        if (adds) tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA { sum += load(to[r] + v * kLanes); });
        tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA { store(to[r] + v * kLanes, sum); });
      });
      top += count;
    }
  }

  // A task is one panel at one position, for a part of the tiles.
  void multiply_kept(const Block& block, const Round& round, const float* weights, Range tasks) const {
    const Index stride = form_.position_stride(), depth = round.channels.size();
    const Index panel_floats = panel_width(sweep_.filters, 0) * depth_, distance = round_up(2048, panel_floats);
    Users users;
    Index part = tasks.begin / panels_ % tile_parts_, position = tasks.begin / panels_ / tile_parts_, first = tasks.begin % panels_ * kPanel;
    for (Index task = tasks.begin; task < tasks.end; ++task) {
      if (first == 0 || task == tasks.begin) users.find(block, Range{0, block.count}.piece(part, tile_parts_), position / N, position % N);
      const Index width = panel_width(sweep_.filters, first);
      const float* panel = weights + (T::weight_at(position / N) * T::W + T::weight_at(position % N)) * stride + first * depth_ + round.row * width;
      Prefetch ahead = Prefetch::over(panel + distance, depth, width, std::max<Index>(ceil_div(users.count, kRows), 1));
      multiply(users, block.in + position * in_stride_, panel, width, depth, block.out + position * out_stride_ + first, round.row > 0, ahead);
      if ((first += kPanel) >= sweep_.filters) first = 0, ++part;
      if (part == tile_parts_) part = 0, ++position;
    }
  }

  // A task is a pass over a few panels at one row of positions, for a part of the tiles.
  void multiply_late(const Block& block, const Round& round, const float* weights, Range tasks) const {
    alignas(64) float transformed[T::W * kPiece];
    Users users[N];
    for (Index task = tasks.begin; task < tasks.end; ++task) {
      const Index y = task / tile_parts_ % N;
      const Range panels = Range{0, panels_}.piece(task / tile_parts_ / N, passes_);
      Index tile_count = 0;
      for (int x = 0; x < N; ++x) {
        users[x].find(block, Range{0, block.count}.piece(task % tile_parts_, tile_parts_), y, x);
        tile_count += ceil_div(users[x].count, kRows);
      }
      if (tile_count == 0) continue;
      auto width_at = [&](Index first) { return panel_width(sweep_.filters, first); };
      auto piece_at = [&](Index y, Index first, Index row) { return weights + T::weight_at(y) * form_.row_stride() + (first * depth_ + (round.row + row) * width_at(first)) * 3; };
      const Index begin = panels.begin * kPanel, end = panels.end * kPanel;
      for (Index row = 0; row < round.channels.size(); row += kChunk)
        for (Index first = begin; first < end; first += kPanel) {
          const float* next = first + kPanel < end ? piece_at(y, first + kPanel, row)
                              : row + kChunk < round.channels.size() ? piece_at(y, begin, row + kChunk)
                              : y + 1 < N             ? piece_at(y + 1, begin, 0)
                                                      : piece_at(0, end, 0);
          const Index depth = std::min(kChunk, round.channels.size() - row), width = width_at(first);
          Prefetch ahead = Prefetch::over(next, depth, 3 * width, tile_count + 1);
          with_width(width, [&](auto type) {
            transform_rows<decltype(type)::type::vectors * kLanes>(piece_at(y, first, row), depth, transformed, ahead);
          });
          for (Index x = 0, position = y * N; x < N; ++x, ++position)
            multiply(users[x], block.in + (row / kChunk * kPositions + position) * in_stride_, transformed + T::weight_at(x) * kPiece, width, depth,
                     block.out + position * out_stride_ + first, round.row + row > 0, ahead);
        }
    }
  }

  template <int Width>
  __attribute__((noinline)) static void transform_rows(const float* from, Index depth, float* to, Prefetch& ahead) {
    Prefetch walker = ahead;
    for (Index row = 0; row < depth; ++row, from += 3 * Width, to += Width) {
      walker.advance();
      Vec positions[Width / kLanes][T::W];
      UNROLL for (int i = 0; i < Width; i += kLanes) {
        const Vec taps[3] = {load(from + i), load(from + Width + i), load(from + 2 * Width + i)};
        T::weight(taps, positions[i / kLanes]);
      }
      UNROLL for (int x = 0; x < T::W; ++x)
        UNROLL for (int i = 0; i < Width; i += kLanes) store(to + x * kPiece + i, positions[i / kLanes][x]);
    }
    ahead = walker;
  }

  // A task is a slice of one tile's filters.
  void finish(const Frame& frame, const Block& block, const Crew& crew, Dealer& dealer) const {
    const Epilogue epilogue(frame, p_, at_, sweep_.filters);
    const Place* uneven[kDirectTiles];
    Index waiting = 0;
    dealer.deal(crew, block.count * out_slices_, one_by_one([&](Index task) {
      const Index tile = task / out_slices_;
      const Range filters = slice_of(sweep_.filters, task % out_slices_, out_slices_);
      if (suits(frame[at_.data], block, tile)) return transform_output(block.out + tile * out_row_, block.places[tile], filters, epilogue);
      uneven[waiting++] = block.places + tile;
      if (waiting == kDirectTiles || out_slices_ > 1) convolve_directly(frame, uneven, waiting, filters, epilogue), waiting = 0;
    }));
    if (waiting) convolve_directly(frame, uneven, waiting, {0, sweep_.filters}, epilogue);
  }

  bool suits(const float* data, const Block& block, Index tile) const {
    Evidence evidence;
    for (Index slice = 0; slice < in_slices_; ++slice) evidence.include(block.evidence[tile * in_slices_ + slice]);
    const Place& place = block.places[tile];
    for (Index plane = 0; !evidence.suffices() && plane < sweep_.z.tap_count(); ++plane) {
      const float* pixels[N][N];
      this->find_inputs(data, place, plane, pixels);
      if (!windows_are_even<T::stride>(pixels, sweep_.channels, place.rows, place.columns)) return false;
    }
    return true;
  }

  __attribute__((noinline)) void transform_output(const float* from, const Place& tile, Range filters, const Epilogue epilogue) const {
    Index pixels[M][M];
    this->find_outputs(tile, pixels);
    const Index stride = out_stride_, rows = tile.rows, columns = tile.columns;
    for_vectors(filters.begin, filters.end, [&](Index c, auto lanes) INLINE_LAMBDA {
      const Vec bias = epilogue.bias_at(c, lanes);
      Vec sums[M];
      transform_2d<N, M, T::output>([&](int y, int x) INLINE_LAMBDA { return load(from + (y * N + x) * stride + c); },
                                    [&](int y, int x, Vec value) INLINE_LAMBDA {
                                      sums[x] = value + bias;
                                      if (x < M - 1 || y >= rows) return;
                                      epilogue.finish_all(lanes, [&](auto visit) INLINE_LAMBDA {
                                        UNROLL for (int i = 0; i < M; ++i)
                                          if (i < columns) visit(sums[i], pixels[y][i], c);
                                      });
                                    });
    });
  }

  // Such tiles are few, so their weights are packed here, a piece at a time, and not kept.
  __attribute__((noinline)) void convolve_directly(const Frame& frame, const Place* const* tiles, Index count, Range filters,
                                                   const Epilogue& epilogue) const {
    typename Base::Window windows[kDirectTiles * M * M], *end = windows;
    alignas(64) float taps[9 * kTap], sums[kDirectTiles * M * M * kPanel];
    for (Index first = filters.begin; first < filters.end; first += kPanel) {
      const Index width = panel_width(filters.end, first);
      for (Index plane = 0; plane < sweep_.z.tap_count(); ++plane) {
        end = windows;
        for (Index i = 0; i < count; ++i) end = this->list_windows(frame[at_.data], *tiles[i], plane, end);
        for_blocks({0, sweep_.channels}, WeightView::kBlock, [&](Range depth) {
          form_.copy(frame[unpacked_.unpacked], frame[unpacked_.factors], plane, first, width, depth, taps);
          add_windows(windows, end - windows, depth, taps, width, sums, plane > 0 || depth.begin > 0);
        });
      }
      for_vectors(first, std::min<Index>(first + kPanel, filters.end), [&](Index c, auto lanes) {
        for (Index i = 0; i < end - windows; ++i)
          epilogue.finish(load(sums + i * kPanel + c - first) + epilogue.bias_at(c, lanes), windows[i].target, c, lanes);
      });
    }
  }

  static void add_windows(const typename Base::Window* windows, Index count, Range depth, const float* taps, Index width, float* sums, bool adds) {
    for_blocks({0, count}, kRows, [&](Range rows) {
      with_tile(rows.size(), width, [&](auto type) INLINE_LAMBDA {
        typename decltype(type)::type tile;
        NoPrefetch none;
        _Pragma("GCC unroll 1") for (int tap = 0; tap < 9; ++tap) {
          const float* sources[tile.rows];
          UNROLL for (int r = 0; r < tile.rows; ++r) sources[r] = windows[rows.begin + r].taps[tap] + depth.begin;
          tile.add_rows(sources, taps + tap * kTap, depth.size(), none);
        }
        tile.store_to(sums + rows.begin * kPanel, kPanel, adds);
      });
    });
  }

  const EpilogueParameters p_;
  const WeightForm form_;
  const Unpacked unpacked_;
  const ConvolutionOperands at_;
  const Index depth_;
  const bool is_late_;
  const Index panels_, round_depth_, in_row_, out_row_;
  bool together_;
  Index block_, in_slices_, out_slices_, passes_, tile_parts_, tasks_;
  Index in_stride_, out_stride_, out_at_, evidence_at_, crew_floats_;
};

}  // namespace

RoutinePtr winograd(const std::string& name, Given& given) {
  if (name == "winograd") return with_transforms<Forward>(given);
  if (name == "winograd_pack") return with_transforms<Pack>(given);
  return nullptr;
}

}  // namespace addback::ISA
