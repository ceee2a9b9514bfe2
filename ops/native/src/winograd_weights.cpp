// The weight gradient by Winograd's algorithm. Each block's products go back to 3x3 at once, a group by
// a panel at a time, so the transformed gradient, several times the size, never exists.
#include <tuple>

#include "pieces.h"
#include "weights.h"
#include "winograd.h"

namespace addback::ISA {
namespace {

template <class T>
class Weights : public Winograd<T> {
  using Base = Winograd<T>;
  using Base::M, Base::N, Base::kPositions, Base::sweep_, Base::tiles_;
  using typename Base::Place;

 public:
  explicit Weights(Given& given)
      : Base(given), p_{given}, at_{given}, groups_(ceil_div(sweep_.filters, kGroup)),
        panels_(ceil_div(sweep_.channels, kPanel)),
        partials_{sweep_.filters, sweep_.channels, 9, round_up(sweep_.channels, kLanes),
                  skewed(9 * round_up(sweep_.channels, kLanes)), sweep_.taps()},
        together_(sweep_.channels * sweep_.filters > 128 * 128 || tiles_ < kBlock / 2 * p_.threads),
        crew_floats_(kPositions * (groups_ * kGroupStride + panels_ * kPanelStride) + kBlock) {
    sums_at_ = p_.threads * kProducts + (together_ ? 1 : p_.threads) * crew_floats_;
    this->scratch_bytes = (sums_at_ + (together_ ? 1 : p_.threads) * partials_.size()) * sizeof(float);
    this->pieces = together_ ? std::min({groups_ * panels_, kBlock, tiles_}) : tiles_;
  }

  void run(const Frame& frame) const override {
    float* scratch = static_cast<float*>(frame.scratch);
    Dealer dealer(p_.threads);
    in_crews(p_.threads, together_, [&](Crew crew) {
      float* products = scratch + omp_get_thread_num() * kProducts;
      float* left = scratch + p_.threads * kProducts + crew.number * crew_floats_;
      float* right = left + kPositions * groups_ * kGroupStride;
      float* sums = scratch + sums_at_ + crew.number * partials_.size();
      bool* suits = reinterpret_cast<bool*>(left + crew_floats_ - kBlock);
      const Crew team = whole_team();
      auto add_span = [&](Index plane, Range tiles, bool is_first) {
        for_blocks(tiles, kBlock, [&](Range block) {
          const Block sorted(*this, block);
          dealer.deal(crew, block.size(), one_by_one([&](Index i) { suits[i] = transform(frame, sorted.tiles[i], plane, i, left, right); }));
          crew.sync();
          dealer.deal(crew, groups_ * panels_, one_by_one([&](Index task) {
            multiply(left, right, task / panels_, task % panels_, sorted, products, sums, block.begin > tiles.begin);
          }));
          if (std::count(suits, suits + block.size(), false)) {
            crew.sync();
            for (Index i = 0; i < block.size(); ++i)
              if (!suits[i]) add_directly(frame, sorted.tiles[i], plane, crew.share(sweep_.filters), sums);
          }
          crew.sync();
        });
        partials_.reduce(team, scratch + sums_at_, crew.count, frame[at_.out] + 9 * plane, p_.adds || !is_first);
      };
      for (Index plane = 0; plane < sweep_.z.tap_count(); ++plane)
        for_spans(tiles_, kBlock, crew, team, [&](Range tiles, bool is_first) { add_span(plane, tiles, is_first); });
    });
  }

 private:
  static constexpr Index kBlock = 64;
  static constexpr Index kGroupStride = skewed(kBlock * kGroup), kPanelStride = skewed(kBlock * kPanel);
  static constexpr Index kProductStride = skewed(kGroup * kPanel), kProducts = kPositions * kProductStride;

  // The gradient of a tile at an image's edge is zero at the last positions. In this order, the tiles
  // that count for a position lie together: those at the bottom, inside, at the right, in the corner.
  struct Block {
    Place tiles[kBlock];
    Range users[kPositions] = {};

    Block(const Weights& kernel, Range numbers) {
      for (Index i = 0; i < numbers.size(); ++i) tiles[i] = kernel.place(numbers.begin + i);
      auto rank = [](const Place& tile) { return tile.columns < M ? 2 + (tile.rows < M) : tile.rows == M; };
      std::sort(tiles, tiles + numbers.size(), [&](const Place& a, const Place& b) {
        return std::tuple(rank(a), a.corner.image, a.corner.plane, a.corner.row, a.corner.column) <
               std::tuple(rank(b), b.corner.image, b.corner.plane, b.corner.row, b.corner.column);
      });
      for (Index i = 0; i < numbers.size(); ++i)
        for (int y = 0; y < T::positions(tiles[i].rows); ++y)
          for (int x = 0; x < T::positions(tiles[i].columns); ++x) {
            Range& range = users[y * N + x];
            range = {range.end ? range.begin : i, i + 1};
          }
    }
  };

  // A tile that the algorithm does not suit gets zeros, and false is returned.
  __attribute__((noinline)) bool transform(const Frame& frame, const Place& tile, Index plane, Index row, float* left, float* right) const {
    auto in_left = [&](Index c) { return left + c / kGroup * kPositions * kGroupStride + row * kGroup + c % kGroup; };
    auto in_right = [&](Index c) {
      const Index width = panel_width(sweep_.channels, c - c % kPanel);
      return right + c / kPanel * kPositions * kPanelStride + row * width + c % kPanel;
    };
    const float* grads[M][M];
    Index outputs[M][M];
    this->find_outputs(tile, outputs);
    for (int y = 0; y < M; ++y)
      for (int x = 0; x < M; ++x) grads[y][x] = outputs[y][x] < 0 ? this->zeros_.data() : frame[at_.grad] + outputs[y][x] * sweep_.filters;
    Peak total;  // position (1, 1) is the sum of all the gradients, scaled
    this->template scatter<M, T::output_gradient>(grads, {0, sweep_.filters}, kGroupStride, in_left,
                                                        [&](int y, int x, Vec value) INLINE_LAMBDA {
                                                          if (y == 1 && x == 1) total.include(value);
                                                        });
    const float* pixels[N][N];
    Evidence evidence;
    this->find_inputs(frame[at_.data], tile, plane, pixels);
    this->scatter_inputs(pixels, tile, {0, sweep_.channels}, kPanelStride, evidence, in_right);
    if (total.value() < kMaxValue && (evidence.suffices() || windows_are_even<T::stride>(pixels, sweep_.channels, tile.rows, tile.columns)) &&
        (is_inner(tile) || taps_are_even<T::stride>(pixels, sweep_.channels, grads, sweep_.filters, this->zeros_.data())))
      return true;
    for (Index p = 0; p < kPositions; ++p) {
      for (Index c = 0; c < sweep_.filters; c += kLanes) store(in_left(c) + p * kGroupStride, Vec{});
      for (Index c = 0; c < sweep_.channels; c += kLanes) store(in_right(c) + p * kPanelStride, Vec{});
    }
    return false;
  }

  // Every tap reads every pixel of an image but those at its border.
  bool is_inner(const Place& tile) const {
    auto along = [](const Axis& axis, Index first, Index gap) {
      const Index start = first * T::stride + axis.taps[0];
      return start >= gap && start + N * gap < axis.size;
    };
    return along(sweep_.y, tile.corner.row, this->down_.gap) && along(sweep_.x, tile.corner.column, this->across_.gap);
  }

  __attribute__((noinline)) void add_directly(const Frame& frame, const Place& tile, Index plane, Range filters, float* sums) const {
    typename Base::Window windows[M * M], *end = this->list_windows(frame[at_.data], tile, plane, windows);
    const float* grad = frame[at_.grad];
    for (Index filter = filters.begin; filter < filters.end; ++filter)
      for_vectors(0, sweep_.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
        Vec taps[9] = {};
        for (const auto* window = windows; window != end; ++window) {
          const Vec factor = splat(grad[window->target * sweep_.filters + filter]);
          UNROLL for (int tap = 0; tap < 9; ++tap) taps[tap] += factor * load(window->taps[tap] + c, lanes);
        }
        float* to = sums + filter * partials_.filter_stride + c;
        UNROLL for (int tap = 0; tap < 9; ++tap, to += partials_.tap_stride) store(to, load(to) + taps[tap]);
      });
  }

  __attribute__((noinline)) void multiply(const float* left, const float* right, Index group, Index panel, const Block& block,
                                          float* products, float* sums, bool adds) const {
    const Index rows = std::min<Index>(kGroup, sweep_.filters - group * kGroup);
    const Index width = panel_width(sweep_.channels, panel * kPanel), tap_stride = partials_.tap_stride;
    for (Index p = 0; p < kPositions; ++p) {
      const Range users = block.users[p];
      const float* factor = right + (panel * kPositions + p) * kPanelStride + users.begin * width;
      Prefetch ahead = Prefetch::over(factor + kPanelStride, users.size(), kPanel, ceil_div(rows, kRows));
      multiply_group(left + (group * kPositions + p) * kGroupStride + users.begin * kGroup, rows, factor, width, users.size(),
                     products + p * kProductStride, kPanel, false, ahead);
    }
    for (Index r = 0; r < rows; ++r)
      for (Index c = 0; c < width; c += kLanes) {
        float* to = sums + (group * kGroup + r) * partials_.filter_stride + panel * kPanel + c;
        transform_2d<N, 3, T::weight_gradient>(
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

}  // namespace

RoutinePtr winograd_weights(const std::string& name, Given& given) {
  return name == "winograd_weights" ? with_transforms<Weights>(given) : nullptr;
}

}  // namespace addback::ISA
