// 3x3 convolution of codes by Winograd's F(m x m, 3x3), in whole numbers and so without any error.
//
// Data and weights are transformed into 16 bits. The weights' transform is multiplied by what makes
// it whole, so each result comes out as 2^shift * odd times the true sum, modulo 2^32. The odd number
// has an inverse in that arithmetic. The shift costs bits, so Python limits the channels, and the
// header of a column gives the middle of the range in which its sums lie.
#include "integer_epilogue.h"
#include "integer_tile.h"

namespace addback::ISA {
namespace {

constexpr Index kBlockBytes = 320 << 10;  // of transformed data that stays in the second-level cache
constexpr Index kMostTiles = 36;
constexpr Index kLeadSteps = 256;  // by which weights are fetched before their use
constexpr std::uint32_t kInverseOf9 = 0x38e38e39;

template <int M>
struct Transforms;

template <>
struct Transforms<2> {
  static constexpr int shift = 2;
  static constexpr std::uint32_t inverse = 1;
  static INLINE void input(Words (&x)[4]) {
    const Words a = x[0], b = x[1], c = x[2], d = x[3];
    x[0] = a - c, x[1] = b + c, x[2] = c - b, x[3] = d - b;
  }
  static INLINE void output(Sums (&x)[4]) {
    const Sums first = x[0] + x[1] + x[2];
    x[1] = x[1] - x[2] + x[3], x[0] = first;
  }
};

template <>
struct Transforms<3> {
  static constexpr int shift = 2;
  static constexpr std::uint32_t inverse = kInverseOf9;
  static INLINE void input(Words (&x)[5]) {
    const Words outer = x[0] - x[2], inner = x[3] - x[1], near = x[1] - x[2], far = x[3] - x[2], last = x[4] - x[2];
    x[0] = outer + outer + inner, x[2] = near + near + far, x[1] = far - x[1] - x[1], x[3] = inner, x[4] = last - inner - inner;
  }
  static INLINE void output(Sums (&x)[5]) {
    const Sums sum = x[1] + x[2], difference = x[1] - x[2];
    x[0] += sum + x[3], x[1] = difference + 2 * x[3], x[2] = sum + 4 * x[3] + x[4];
  }
};

template <>
struct Transforms<4> {
  static constexpr int shift = 6;
  static constexpr std::uint32_t inverse = kInverseOf9;
  static INLINE void input(Words (&x)[6]) {
    const Words even = x[4] - 4 * x[2], odd = x[3] - 4 * x[1], near = x[4] - x[2], across = x[3] - x[1];
    x[0] = 4 * (x[0] - x[2]) + near, x[5] = x[5] - x[3] - 4 * across;
    x[1] = even + odd, x[2] = even - odd, x[3] = near + 2 * across, x[4] = near - 2 * across;
  }
  static INLINE void output(Sums (&x)[6]) {
    const Sums sum = x[1] + x[2], difference = x[1] - x[2], far_sum = x[3] + x[4], far_difference = x[3] - x[4];
    x[0] += sum + far_sum, x[1] = difference + 2 * far_difference, x[2] = sum + 4 * far_sum;
    x[3] = difference + 8 * far_difference + 2 * x[5];
  }
};

template <int M>
class Winograd : public IntegerConvolution {
  static constexpr int kSide = M + 2, kPositions = kSide * kSide;

 public:
  explicit Winograd(Given& given)
      : IntegerConvolution(given), down_(sweep_.y, M), across_(sweep_.x, M), tiles_(sweep_.images * sweep_.z.size * down_.count * across_.count),
        steps_(ceil_div(sweep_.channels, 2)), column_(kHeader + kPositions * steps_), panels_(ceil_div(sweep_.filters, kPanel)),
        row_bytes_(round_up(2 * sweep_.channels, sizeof(Words))), grid_(share_out(tiles_, panels_, p_.threads, 0.5)), zeros_(row_bytes_) {
    block_ = std::min(std::clamp<Index>(kBlockBytes / (kPositions * row_bytes_), 2 * kRows, kMostTiles), grid_.rectangle_rows());
    grid_.cut(1, block_, block_, true);
    position_bytes_ = skewed(block_ * row_bytes_ / 4) * 4;
    products_at_ = kPositions * position_bytes_;
    thread_bytes_ = products_at_ + round_up(block_ * kPositions * kVectors * sizeof(Sums), 64);
    scratch_bytes = p_.threads * thread_bytes_;
    table_bytes += bytes_of(zeros_);
    pieces = grid_.rectangles();
  }

  void run(const Frame& frame) const override {
    grid_.share([&](int thread, const Grid::Piece& piece) { compute(frame, static_cast<Byte*>(frame.scratch) + thread * thread_bytes_, piece); });
  }

 private:
  struct Corner {
    Index image, row, column;  // of a tile's first window; each plane of a volume counts as an image
  };

  void compute(const Frame& frame, Byte* scratch, const Grid::Piece& piece) const {
    const Range tiles = piece.rows, panels = piece.panels;
    Corner corners[kMostTiles];
    for (Index i = 0; i < tiles.size(); ++i) {
      const Index tile = tiles.begin + i, line = tile / across_.count;
      corners[i] = {line / down_.count, down_.first_window(line % down_.count), across_.first_window(tile % across_.count)};
      if (piece.has_new_rows) with_flag(p_.is_signed, [&](auto is_signed) { transform<is_signed>(frame[at_.data], corners[i], scratch + i * row_bytes_); });
    }
    const IntegerEpilogue e = epilogue(frame);
    Sums* products = reinterpret_cast<Sums*>(scratch + products_at_);  // [tile][position][vector]
    const Sums* all = reinterpret_cast<const Sums*>(frame[at_.weights]);
    const Index lead = std::min<Index>(ceil_div(kLeadSteps, steps_), kPositions);
    for (Index panel = panels.begin; panel < panels.end; ++panel) {
      const Index first = panel * kPanel, count = std::min<Index>(sweep_.filters - first, kPanel), vectors = ceil_div(count, kLanes);
      const Sums *weights = all + panel * kVectors * column_, *next = all + (panel + 1 < panels.end ? panel + 1 : piece.next_panel) * kVectors * column_;
      const Index groups = ceil_div(tiles.size(), kRows), low = tiles.size() / groups, split = tiles.size() % groups * (low + 1);
      for (Index position = 0; position < kPositions; ++position) {
        const Index later = position + lead;
        Prefetch ahead = walk((later < kPositions ? weights + later * steps_ : next + (later - kPositions) * steps_) + kHeader, groups);
        auto multiply = [&](Range some, Index height) INLINE_LAMBDA {
          with_shape<kRows>(height, vectors, [&](auto r, auto v) INLINE_LAMBDA {
            const auto multiply_some = p_.has_vnni ? &Winograd::multiply_tiles<r, v, kKnowsVnni> : &Winograd::multiply_tiles<r, v, false>;
            (this->*multiply_some)(scratch + position * position_bytes_, some, weights + kHeader + position * steps_, products + position * kVectors, ahead);
          });
        };
        if (split) multiply({0, split}, low + 1);
        multiply({split, tiles.size()}, low);
      }
      with_width(vectors * kLanes, [&](auto type) {
        for (Index i = 0; i < tiles.size(); ++i)
          finish<decltype(type)::type::vectors>(e, products + i * kPositions * kVectors, weights, corners[i], first, count);
      });
    }
  }

  template <bool kSigned>
  __attribute__((noinline)) void transform(const Byte* data, const Corner& corner, Byte* to) const {
    const Axis &y = sweep_.y, &x = sweep_.x;
    const Index channels = sweep_.channels, position_bytes = position_bytes_;
    const Byte* sources[kSide][kSide];
    for (int i = 0; i < kSide; ++i)
      for (int j = 0; j < kSide; ++j) {
        const Index row = corner.row + y.taps[0] + i * down_.gap, column = corner.column + x.taps[0] + j * across_.gap;
        sources[i][j] = y.holds(row) && x.holds(column) ? data + ((corner.image * y.size + row) * x.size + column) * channels : zeros_.data();
      }
    auto transform_part = [&](Index c, auto read) INLINE_LAMBDA {
      Words half[kSide][kSide];
      UNROLL for (int j = 0; j < kSide; ++j) {
        Words line[kSide];
        UNROLL for (int i = 0; i < kSide; ++i) line[i] = read(sources[i][j] + c);
        Transforms<M>::input(line);
        UNROLL for (int i = 0; i < kSide; ++i) half[i][j] = line[i];
      }
      UNROLL for (int i = 0; i < kSide; ++i) {
        Transforms<M>::input(half[i]);
        UNROLL for (int j = 0; j < kSide; ++j) std::memcpy(to + (i * kSide + j) * position_bytes + 2 * c, &half[i][j], sizeof(Words));
      }
    };
    Index c = 0;
    for (; c + 2 * kLanes <= channels; c += 2 * kLanes) transform_part(c, [](const Byte* from) INLINE_LAMBDA { return widen_to_words<kSigned>(from); });
    if (c < channels) transform_part(c, [&](const Byte* from) __attribute__((noinline)) {
      Byte whole[2 * kLanes] = {};
      std::memcpy(whole, from, channels - c);
      return widen_to_words<kSigned>(whole);
    });
  }

  template <int R, int V, bool kVnni>
  __attribute__((noinline)) void multiply_tiles(const Byte* data, Range tiles, const Sums* weights, Sums* products, Prefetch& ahead) const {
    for (Index top = tiles.begin; top < tiles.end; top += R) {
      const Byte* rows[R];
      UNROLL for (int r = 0; r < R; ++r) rows[r] = data + (top + r) * row_bytes_;
      Sums sums[R][V] = {};
      add_products(sums, rows, weights, column_, steps_, ahead, [](Sums sum, Sums a, Sums b) INLINE_LAMBDA {
        if constexpr (kVnni) return add_vnni_words(sum, a, b);
        return added(sum, dot_words(a, b));
      });
      UNROLL for (int r = 0; r < R; ++r) UNROLL for (int v = 0; v < V; ++v) products[(top + r) * kPositions * kVectors + v] = sums[r][v];
    }
  }

  template <int V>
  __attribute__((noinline)) void finish(const IntegerEpilogue& given, const Sums* products, const Sums* headers, const Corner& corner, Index first, Index count) const {
    using T = Transforms<M>;
    const IntegerEpilogue e = given;
    Sums half[M][V][kSide];
    for (int v = 0; v < V; ++v)
      UNROLL for (int j = 0; j < kSide; ++j) {
        Sums line[kSide];
        UNROLL for (int i = 0; i < kSide; ++i) line[i] = products[(i * kSide + j) * kVectors + v];
        T::output(line);
        UNROLL for (int i = 0; i < M; ++i) half[i][v][j] = line[i];
      }
    const Axis &y = sweep_.y, &x = sweep_.x;
    const Index width = std::min<Index>(M, ceil_div(x.windows - corner.column, across_.gap));
    for (Index i = 0, row = corner.row; i < M && row < y.windows; ++i, row += down_.gap) {
      Sums sums[V][kSide];
      UNROLL for (int v = 0; v < V; ++v) {
        const Sums middle = load_as<Sums>(headers + v * column_);
        UNROLL for (int j = 0; j < kSide; ++j) sums[v][j] = half[i][v][j];
        T::output(sums[v]);
        UNROLL for (int j = 0; j < M; ++j) sums[v][j] = Sums(Mask(sums[v][j] * T::inverse - (middle << T::shift)) >> T::shift) + middle;
      }
      Index targets[M];
      UNROLL for (int j = 0; j < M; ++j) targets[j] = ((corner.image * y.windows + row) * x.windows + corner.column + j * across_.gap) * e.filters;
      e.finish<M, V>(targets, width, first, count, [&](int j, int v) INLINE_LAMBDA { return sums[v][j]; });
    }
  }

  const Tiling down_, across_;
  const Index tiles_, steps_, column_, panels_, row_bytes_;
  Grid grid_;
  const std::vector<Byte> zeros_;
  Index block_, position_bytes_, products_at_, thread_bytes_;
};

struct WinogradParameters : Fields {
  Index NAMED(tile);
};

}  // namespace

RoutinePtr integer_winograd(const std::string& name, Given& given) {
  if (name != "integer_winograd") return nullptr;
  const Index tile = WinogradParameters{given}.tile;
  require(tile >= 2 && tile <= 4, "the tile is not 2, 3 or 4");
  if (tile == 2) return std::make_shared<Winograd<2>>(given);
  if (tile == 3) return std::make_shared<Winograd<3>>(given);
  return std::make_shared<Winograd<4>>(given);
}

}  // namespace addback::ISA
