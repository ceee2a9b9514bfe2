// 3x3 stride-1 convolution by Winograd's F(MxM, 3x3), on channels-last images.
// A block of tiles is transformed, multiplied once for each of the (M + 2)^2 positions in a tile,
// and transformed back while it is still in cache. Tiles whose values differ too much in size are
// computed directly instead: see winograd_range.h.
#include "epilogue.h"
#include "weights.h"
#include "winograd_range.h"
#include "winograd_transforms.h"

namespace addback::ISA {
namespace {

struct Image : Fields {
  Index NAMED(images), NAMED(channels), NAMED(height), NAMED(width);
};

struct Geometry : Fields {
  Image NAMED(source), NAMED(target);
  Index NAMED(pad_y), NAMED(pad_x);
};

// The numbers of the pixels of a square of side N, or -1 for those outside the image.
template <int N>
struct Square {
  Index offsets[N][N];

  Square(const Image& image, Index number, Index top, Index left) {
    for (Index i = 0, y = top; i < N; ++i, ++y)
      for (Index j = 0, x = left; j < N; ++j, ++x) {
        const bool inside = y >= 0 && y < image.height && x >= 0 && x < image.width;
        offsets[i][j] = inside ? (number * image.height + y) * image.width + x : -1;
      }
  }
};

template <int M>
class Winograd : public Routine {
 protected:
  static constexpr int N = M + 2, kPositions = N * N;
  using T = Transforms<M>;

  explicit Winograd(const Geometry& g)
      : source_(g.source), target_(g.target), pad_y_(g.pad_y), pad_x_(g.pad_x),
        down_(ceil_div(target_.height, M)), across_(ceil_div(target_.width, M)),
        tiles_(source_.images * down_ * across_), zeros_(std::max(source_.channels, target_.channels)) {
    table_bytes = bytes_of(zeros_);
  }

  Square<N> inputs_of(Index tile) const {
    return {source_, tile / across_ / down_, tile / across_ % down_ * M - pad_y_, tile % across_ * M - pad_x_};
  }
  Square<M> outputs_of(Index tile) const {
    return {target_, tile / across_ / down_, tile / across_ % down_ * M, tile % across_ * M};
  }

  template <int Side>
  INLINE void locate(const float* data, Index channels, const Square<Side>& square, const float* (&pixels)[Side][Side]) const {
    for (int y = 0; y < Side; ++y)
      for (int x = 0; x < Side; ++x)
        pixels[y][x] = square.offsets[y][x] < 0 ? zeros_.data() : data + square.offsets[y][x] * channels;
  }

  // Transforms a square of pixels. Position p of channel c goes to start_of(c) + p * stride.
  template <int In, void (*Transform)(const Vec (&)[In], Vec (&)[N]), class StartOf, class Observe>
  INLINE void scatter(const float* const (&pixels)[In][In], Index channels, Index stride, StartOf start_of, Observe observe) const {
    for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
      float* to = start_of(c);
      transform_2d<In, N, Transform>([&](int y, int x) INLINE_LAMBDA { return load(pixels[y][x] + c, lanes); },
                                     [&](int y, int x, Vec value) INLINE_LAMBDA { store(to, value), to += stride, observe(y, x, value); });
    });
  }

  // Transforms a tile's inputs, and tells whether the algorithm suits them.
  template <class StartOf>
  INLINE bool scatter_inputs(const float* data, Index tile, Index stride, StartOf start_of) const {
    const float* pixels[N][N];
    locate(data, source_.channels, inputs_of(tile), pixels);
    Peak witnessed;
    scatter<N, T::input>(pixels, source_.channels, stride, start_of, [&](int y, int x, Vec value) INLINE_LAMBDA {
      if (is_witness<N>(y) && is_witness<N>(x)) witnessed.include(value);
    });
    const Index rows = target_.height - tile / across_ % down_ * M, columns = target_.width - tile % across_ * M;
    return is_even(pixels, source_.channels, witnessed.value(), std::min<Index>(rows, M), std::min<Index>(columns, M));
  }

  // One output pixel, for the direct algorithm.
  struct Window {
    Index target;  // its number
    const float* taps[9];
  };

  // Appends those of a tile, and returns the new end.
  Window* list_windows(const float* data, Index tile, Window* end) const {
    const float* pixels[N][N];
    locate(data, source_.channels, inputs_of(tile), pixels);
    const Square<M> outputs = outputs_of(tile);
    for (int y = 0; y < M; ++y)
      for (int x = 0; x < M; ++x) {
        if (outputs.offsets[y][x] < 0) continue;
        end->target = outputs.offsets[y][x];
        for (int tap = 0; tap < 9; ++tap) end->taps[tap] = pixels[y + tap / 3][x + tap % 3];
        ++end;
      }
    return end;
  }

  Image source_, target_;
  Index pad_y_, pad_x_, down_, across_, tiles_;
  std::vector<float> zeros_;
};

// The distance between the transformed weights of two positions. ops/native/algorithms.py agrees.
Index weight_stride(Index depth, Index columns) { return skewed(depth * round_up(columns, kLanes)); }

template <int M>
class Pack : public Routine {
 public:
  explicit Pack(Given& given) : view_{given}, at_{given} { table_bytes = bytes_of(view_.taps); }

  void run(const Frame& frame) const override {
    const Index stride = weight_stride(view_.depth, view_.columns);
    view_.for_each_block(kPanel, [&](Index first, Range rows) {
      constexpr Index kTap = WeightView::kBlock * kPanel;
      alignas(64) float taps[9 * kTap];
      const Index width = panel_width(view_.columns, first);
      view_.copy(frame[at_.weights], frame[at_.factors], first, rows, width, taps, kTap);
      float* out = frame[at_.out] + first * view_.depth + rows.begin * width;
      for (Index i = 0; i < rows.size() * width; i += kLanes) {
        float* to = out + i;
        transform_2d<3, M + 2, Transforms<M>::weight>(
            [&](int y, int x) INLINE_LAMBDA { return load(taps + (y * 3 + x) * kTap + i); },
            [&](int, int, Vec value) INLINE_LAMBDA { store(to, value), to += stride; });
      }
    });
  }

 private:
  const WeightView view_;
  const PackOperands at_;
};

template <int M>
class Forward : public Winograd<M> {
  using Base = Winograd<M>;
  using Base::N, Base::kPositions, Base::source_, Base::target_, Base::tiles_;

 public:
  explicit Forward(Given& given)
      : Base(Geometry{given}), p_{given}, unpacked_{given}, at_{given}, panels_(ceil_div(target_.channels, kPanel)),
        in_row_(skewed(source_.channels)), out_row_(skewed(target_.channels)) {
    // Larger weights come from further away, and need more tiles to pay for the trip.
    const Index weights = source_.channels * target_.channels;
    const Index limit = weights <= 64 * 64 ? 18 : weights <= 128 * 128 ? 36 : 72;
    together_ = tiles_ < limit * p_.threads * 2 / 3;
    block_ = std::min(together_ ? kMaxBlock : limit, tiles_);
    in_stride_ = skewed(block_ * in_row_), out_stride_ = skewed(block_ * out_row_);
    this->scratch_bytes = (together_ ? 1 : p_.threads) * crew_floats() * sizeof(float);
  }

  void run(const Frame& frame) const override {
    in_crews(p_.threads, together_, [&](Crew crew) {
      float* in = static_cast<float*>(frame.scratch) + crew.number * crew_floats();
      float* out = in + kPositions * in_stride_;
      for_blocks(Range{0, tiles_}.piece(crew.number, crew.count), block_, [&](Range block) {
        const Range mine = crew.share(block.size());
        bool suits[kMaxBlock];
        for (Index i = mine.begin; i < mine.end; ++i) suits[i] = transform_input(frame[at_.data], block.begin + i, in + i * in_row_);
        crew.sync();
        multiply(in, frame[at_.weights], out, block.size(), crew.share(kPositions * panels_));
        crew.sync();
        Index uneven[kMaxBlock], count = 0;
        for (Index i = mine.begin; i < mine.end; ++i)
          if (suits[i]) {
            transform_output(out + i * out_row_, block.begin + i, Epilogue(frame, p_, at_, target_.channels));
          } else {
            uneven[count++] = block.begin + i;
          }
        for_blocks({0, count}, kDirectTiles, [&](Range some) { convolve_directly(frame, uneven + some.begin, some.size()); });
        crew.sync();
      });
    });
  }

 private:
  static constexpr Index kMaxBlock = 96, kDirectTiles = 96 / (M * M);

  struct Parameters : EpilogueParameters {
    Index NAMED(threads);
    WeightView NAMED(view);  // of `unpacked`
  };
  struct Unpacked : Fields {
    Input NAMED(unpacked);  // the weights as they were before the transform
    OptionalInput NAMED(factors);
  };

  Index crew_floats() const { return kPositions * (in_stride_ + out_stride_); }

  __attribute__((noinline)) bool transform_input(const float* data, Index tile, float* to) const {
    return this->scatter_inputs(data, tile, in_stride_, [&](Index c) { return to + c; });
  }

  // Such tiles are few, so their weights are packed here, a piece at a time, and not kept.
  __attribute__((noinline)) void convolve_directly(const Frame& frame, const Index* tiles, Index count) const {
    constexpr Index kTap = WeightView::kBlock * kPanel;
    typename Base::Window windows[kDirectTiles * M * M], *end = windows;
    for (Index i = 0; i < count; ++i) end = this->list_windows(frame[at_.data], tiles[i], end);
    const Range all{0, end - windows};
    const Epilogue epilogue(frame, p_, at_, target_.channels);
    alignas(64) float taps[9 * kTap], sums[kDirectTiles * M * M * kPanel];
    for (Index first = 0; first < target_.channels; first += kPanel) {
      const Index width = panel_width(target_.channels, first);
      for_blocks({0, source_.channels}, WeightView::kBlock, [&](Range depth) {
        p_.view.copy(frame[unpacked_.unpacked], frame[unpacked_.factors], first, depth, width, taps, kTap);
        for_blocks(all, kRows, [&](Range rows) {
          with_tile(rows.size(), width, [&](auto type) INLINE_LAMBDA {
            typename decltype(type)::type tile;
            NoPrefetch none;
            for (int tap = 0; tap < 9; ++tap) {
              const float* sources[tile.rows];
              UNROLL for (int r = 0; r < tile.rows; ++r) sources[r] = windows[rows.begin + r].taps[tap] + depth.begin;
              tile.add_rows(sources, taps + tap * kTap, depth.size(), none);
            }
            tile.store_to(sums + rows.begin * kPanel, kPanel, depth.begin > 0);
          });
        });
      });
      for_vectors(first, std::min<Index>(first + kPanel, target_.channels), [&](Index c, auto lanes) {
        for (Index i = 0; i < all.end; ++i)
          epilogue.finish(load(sums + i * kPanel + c - first) + epilogue.bias_at(c, lanes), windows[i].target, c, lanes);
      });
    }
  }

  __attribute__((noinline)) void multiply(const float* in, const float* weights, float* out, Index count, Range tasks) const {
    const Index depth = source_.channels, stride = weight_stride(depth, target_.channels);
    const Index step = ceil_div(kPanel * sizeof(float), ceil_div(count, kRows));
    Range splits[kMaxBlock / kRows];
    int split_count = 0;
    for_blocks({0, count}, kRows, [&](Range rows) { splits[split_count++] = rows; });
    Index position = tasks.begin / panels_, first = tasks.begin % panels_ * kPanel;
    for (Index task = tasks.begin; task < tasks.end; ++task) {
      const Index width = panel_width(target_.channels, first);
      const float* panel = weights + position * stride + first * depth;
      Prefetch ahead{reinterpret_cast<const char*>(panel + std::max<Index>(width * depth, 2048)), step};
      for (int split = 0; split < split_count; ++split)
        with_tile(splits[split].size(), width, [&](auto type) INLINE_LAMBDA {
          typename decltype(type)::type tile;
          const Index top = splits[split].begin;
          const float* rows[tile.rows];
          UNROLL for (int r = 0; r < tile.rows; ++r) rows[r] = in + position * in_stride_ + (top + r) * in_row_;
          tile.add_rows(rows, panel, depth, ahead);
          tile.store_to(out + position * out_stride_ + top * out_row_ + first, out_row_);
        });
      if ((first += kPanel) >= target_.channels) first = 0, ++position;
    }
  }

  __attribute__((noinline)) void transform_output(const float* from, Index tile, Epilogue epilogue) const {
    const Square<M> square = this->outputs_of(tile);
    const Index stride = out_stride_;
    for_vectors(0, target_.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
      const Vec bias = epilogue.bias_at(c, lanes);
      transform_2d<N, M, Base::T::output>(
          [&](int y, int x) INLINE_LAMBDA { return load(from + (y * N + x) * stride + c); },
          [&](int y, int x, Vec value) INLINE_LAMBDA {
            if (square.offsets[y][x] >= 0) epilogue.finish(value + bias, square.offsets[y][x], c, lanes);
          });
    });
  }

  const Parameters p_;
  const Unpacked unpacked_;
  const ConvolutionOperands at_;
  Index panels_, in_row_, out_row_;
  bool together_;
  Index block_, in_stride_, out_stride_;
};

// The weight gradient. Each block's products go back to 3x3 at once, a group by a panel at a time,
// so the transformed gradient, four times the size, never exists.
template <int M>
class Weights : public Winograd<M> {
  using Base = Winograd<M>;
  using Base::N, Base::kPositions, Base::source_, Base::target_, Base::tiles_;

 public:
  explicit Weights(Given& given)
      : Base(Geometry{given}), p_{given}, at_{given}, groups_(ceil_div(target_.channels, kGroup)),
        panels_(ceil_div(source_.channels, kPanel)),
        partials_{target_.channels, source_.channels, 9, round_up(source_.channels, kLanes),
                  skewed(9 * round_up(source_.channels, kLanes))},
        together_(source_.channels * target_.channels > 128 * 128 || tiles_ < kBlock / 2 * p_.threads),
        crew_floats_(kPositions * (groups_ * kGroupStride + panels_ * kPanelStride) + kBlock) {
    sums_at_ = p_.threads * kProducts + (together_ ? 1 : p_.threads) * crew_floats_;
    this->scratch_bytes = (sums_at_ + (together_ ? 1 : p_.threads) * partials_.size()) * sizeof(float);
  }

  void run(const Frame& frame) const override {
    float* scratch = static_cast<float*>(frame.scratch);
    in_crews(p_.threads, together_, [&](Crew crew) {
      float* products = scratch + omp_get_thread_num() * kProducts;
      float* left = scratch + p_.threads * kProducts + crew.number * crew_floats_;
      float* right = left + kPositions * groups_ * kGroupStride;
      float* sums = scratch + sums_at_ + crew.number * partials_.size();
      bool* suits = reinterpret_cast<bool*>(left + crew_floats_ - kBlock);
      for_spans(tiles_, kBlock, crew, [&](Range tiles, bool is_first) {
        for_blocks(tiles, kBlock, [&](Range block) {
          const Range mine = crew.share(block.size());
          for (Index i = mine.begin; i < mine.end; ++i) suits[i] = transform(frame, block.begin + i, i, left, right);
          crew.sync();
          const Range tasks = crew.share(groups_ * panels_);
          for (Index task = tasks.begin; task < tasks.end; ++task)
            multiply(left, right, task / panels_, task % panels_, block.size(), products, sums, block.begin > tiles.begin);
          if (std::count(suits, suits + block.size(), false)) {
            crew.sync();
            for (Index i = 0; i < block.size(); ++i)
              if (!suits[i]) add_directly(frame, block.begin + i, crew.share(target_.channels), sums);
          }
          crew.sync();
        });
        partials_.reduce(scratch + sums_at_, crew.count, frame[at_.out], p_.adds || !is_first);
      });
    });
  }

 private:
  static constexpr Index kBlock = 64;
  static constexpr Index kGroupStride = skewed(kBlock * kGroup), kPanelStride = skewed(kBlock * kPanel);
  static constexpr Index kProductStride = skewed(kGroup * kPanel), kProducts = kPositions * kProductStride;

  // A tile that the algorithm does not suit gets zeros, and false is returned.
  __attribute__((noinline)) bool transform(const Frame& frame, Index tile, Index row, float* left, float* right) const {
    auto in_left = [&](Index c) { return left + c / kGroup * kPositions * kGroupStride + row * kGroup + c % kGroup; };
    auto in_right = [&](Index c) {
      const Index width = panel_width(source_.channels, c - c % kPanel);
      return right + c / kPanel * kPositions * kPanelStride + row * width + c % kPanel;
    };
    const float* grads[M][M];
    this->locate(frame[at_.grad], target_.channels, this->outputs_of(tile), grads);
    Peak total;  // position (1, 1) is the sum of all the gradients, scaled
    this->template scatter<M, Base::T::output_gradient>(grads, target_.channels, kGroupStride, in_left,
                                                        [&](int y, int x, Vec value) INLINE_LAMBDA {
                                                          if (y == 1 && x == 1) total.include(value);
                                                        });
    if (this->scatter_inputs(frame[at_.data], tile, kPanelStride, in_right) && total.value() < kMaxValue &&
        border_suits(frame, tile, grads))
      return true;
    for (Index p = 0; p < kPositions; ++p) {
      for (Index c = 0; c < target_.channels; c += kLanes) store(in_left(c) + p * kGroupStride, Vec{});
      for (Index c = 0; c < source_.channels; c += kLanes) store(in_right(c) + p * kPanelStride, Vec{});
    }
    return false;
  }

  // Every tap reads every pixel of an image but those at its border.
  bool border_suits(const Frame& frame, Index tile, const float* const (&grads)[M][M]) const {
    const Index row = tile / this->across_ % this->down_, column = tile % this->across_;
    const bool is_inner = row * M >= this->pad_y_ + 1 && row * M + N < source_.height + this->pad_y_ &&
                          column * M >= this->pad_x_ + 1 && column * M + N < source_.width + this->pad_x_;
    if (is_inner) return true;
    const float* pixels[N][N];
    this->locate(frame[at_.data], source_.channels, this->inputs_of(tile), pixels);
    return taps_are_even(pixels, source_.channels, grads, target_.channels, this->zeros_.data());
  }

  __attribute__((noinline)) void add_directly(const Frame& frame, Index tile, Range filters, float* sums) const {
    typename Base::Window windows[M * M], *end = this->list_windows(frame[at_.data], tile, windows);
    const float* grad = frame[at_.grad];
    for (Index filter = filters.begin; filter < filters.end; ++filter)
      for_vectors(0, source_.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
        Vec taps[9] = {};
        for (const auto* window = windows; window != end; ++window) {
          const Vec factor = splat(grad[window->target * target_.channels + filter]);
          UNROLL for (int tap = 0; tap < 9; ++tap) taps[tap] += factor * load(window->taps[tap] + c, lanes);
        }
        float* to = sums + filter * partials_.filter_stride + c;
        UNROLL for (int tap = 0; tap < 9; ++tap, to += partials_.tap_stride) store(to, load(to) + taps[tap]);
      });
  }

  __attribute__((noinline)) void multiply(const float* left, const float* right, Index group, Index panel, Index depth,
                                          float* products, float* sums, bool adds) const {
    const Index rows = std::min<Index>(kGroup, target_.channels - group * kGroup);
    const Index width = panel_width(source_.channels, panel * kPanel), tap_stride = partials_.tap_stride;
    for (Index p = 0; p < kPositions; ++p)
      multiply_group(left + (group * kPositions + p) * kGroupStride, rows, right + (panel * kPositions + p) * kPanelStride,
                     width, depth, products + p * kProductStride, kPanel, false);
    for (Index r = 0; r < rows; ++r)
      for (Index c = 0; c < width; c += kLanes) {
        float* to = sums + (group * kGroup + r) * partials_.filter_stride + panel * kPanel + c;
        transform_2d<N, 3, Base::T::weight_gradient>(
            [&](int y, int x) INLINE_LAMBDA { return load(products + (y * N + x) * kProductStride + r * kPanel + c); },
            [&](int, int, Vec value) INLINE_LAMBDA { store(to, adds ? value + load(to) : value), to += tap_stride; });
      }
  }

  const WeightGradientParameters p_;
  const WeightGradientOperands at_;
  Index groups_, panels_;
  Partials partials_;
  bool together_;
  Index crew_floats_, sums_at_;
};

struct TileSize : Fields {
  Index NAMED(tile);  // M
};

template <template <int> class Kernel>
RoutinePtr sized(Given& given) {
  const Index tile = TileSize{given}.tile;
  require(tile == 2 || tile == 4, "tile must be 2 or 4");
  if (tile == 2) return std::make_shared<Kernel<2>>(given);
  return std::make_shared<Kernel<4>>(given);
}

}  // namespace

RoutinePtr winograd(const std::string& name, Given& given) {
  if (name == "winograd") return sized<Forward>(given);
  if (name == "winograd_pack") return sized<Pack>(given);
  if (name == "winograd_weights") return sized<Weights>(given);
  return nullptr;
}

}  // namespace addback::ISA
