// The first layer of many networks: a kernel 7 high with stride 2, on a few channels.
//
// So few channels cannot repay a transform of tiles. Instead Winograd's algorithm combines whole rows,
// and along them the convolution stays direct. Four rows of the output read 13 of the input: F(4, 4)
// serves the even ones and F(4, 3) the odd ones, at the same points. That is 13 products for 28.
#include <cmath>

#include "epilogue.h"
#include "pieces.h"
#include "sweep.h"
#include "weights.h"
#include "winograd_range.h"

namespace addback::ISA {
namespace {

constexpr int kHeight = 7, kOutputs = 4, kInputs = 13;
constexpr int kPairs = 3, kPositions = 2 * kPairs + 1;  // each point with both signs, and infinity
constexpr float kPoints[kPairs] = {0.375f, 0.875f, 1.75f};  // these round about as little as any
constexpr int kPackedRows = kInputs + kHeight;  // of the weights: transformed, then as they are

constexpr float square_of(int pair) { return kPoints[pair % kPairs] * kPoints[pair % kPairs]; }

// The polynomial in x^2 that vanishes at the other pairs, with the coefficients `terms` for its powers.
template <class T>
INLINE T without_pair(int pair, T term_0, T term_1, T term_2) {
  const float q = square_of(pair + 1), r = square_of(pair + 2);
  return q * r * term_0 - (q + r) * term_1 + term_2;
}

// Into panels of [row][plane][tap of a row][channel][column]. Row 2 * p + i is position p for the
// kernel's even rows if i is 0, and for its odd ones if i is 1.
class Pack : public Routine {
 public:
  explicit Pack(Given& given) : view_{given}, at_{given} { table_bytes = bytes_of(view_.slots); }

  void run(const Frame& frame) const override {
    const Index taps = view_.taps(), row_depth = taps / kHeight * view_.depth;
    view_.for_each_block(kPanel, [&](Index, Index first, Index width, Range channels) {
      float* panel = frame[at_.out] + first * kPackedRows * row_depth;
      const Index stride = row_depth * width;
      float* plain = panel + kInputs * stride;
      view_.read(frame[at_.weights], frame[at_.factors], 0, first, width, channels, [&](Index tap, Index channel, Index column, Vec values) {
        const Index line = tap / view_.width, within = line / kHeight * view_.width + tap % view_.width;
        store(plain + line % kHeight * stride + (within * view_.depth + channel) * width + column, values);
      });
      for (Index tap = 0; tap < taps / kHeight; ++tap)
        for (Index i = (tap * view_.depth + channels.begin) * width; i < (tap * view_.depth + channels.end) * width; i += kLanes)
          transform(plain + i, panel + i, stride);
    });
  }

 private:
  static void transform(const float* from, float* to, Index stride) {
    for (int position = 0; position < 2 * kPairs; ++position) {
      const float point = position % 2 ? -kPoints[position / 2] : kPoints[position / 2], square = point * point;
      const float factor = 1 / (2 * point * without_pair(position / 2, 1.f, square, square * square));
      Vec values[2] = {};
      for (int row = kHeight - 1; row >= 0; --row) values[row % 2] = values[row % 2] * point + load(from + row * stride);
      for (int i = 0; i < 2; ++i) store(to + (2 * position + i) * stride, values[i] * factor);
    }
    store(to + (kInputs - 1) * stride, load(from + (kHeight - 1) * stride));
  }

  struct Parameters : WeightView {
    Index NAMED(width);  // of the kernel
  };

  const Parameters view_;
  const PackOperands at_;
};

class Forward : public Routine {
 public:
  explicit Forward(Given& given)
      : sweep_{given}, p_{given}, at_{given}, planes_(sweep_.z.tap_count()), depth_(sweep_.x.tap_count() * sweep_.channels),
        step_(sweep_.x.step * sweep_.channels), down_(ceil_div(sweep_.y.windows, kOutputs)), across_(ceil_div(sweep_.x.windows, kRows)) {
    const Axis &y = sweep_.y, &x = sweep_.x;
    require(y.tap_count() == kHeight && y.step == 2 && y.has_no_gaps() && x.has_no_gaps() && sweep_.groups == 1, "it has no such window");
    const Index strips = sweep_.images * sweep_.z.windows * down_;
    spans_ = std::clamp(ceil_div(4 * p_.threads, strips), ceil_div(across_, kMaxTiles), across_);
    pieces = strips * spans_;
    line_ = skewed((ceil_div(across_, spans_) * kRows - 1) * step_ + depth_);
    scratch_bytes = p_.threads * thread_floats() * sizeof(float);
    table_bytes = sweep_.table_bytes();
  }

  void run(const Frame& frame) const override {
    share_pieces(p_.threads, pieces, [&](int thread, auto each) {
      float* rows = static_cast<float*>(frame.scratch) + thread * thread_floats();
      float* transformed = rows + kInputs * planes_ * line_;
      each(one_by_one([&](Index piece) {
        const Span span = span_of(piece);
        const bool suits = is_even(span, rows, copy_rows(span, frame[at_.data], rows));
        if (suits) transform_rows(rows, transformed);
        for (Index first = 0; first < sweep_.filters; first += kPanel)
          with_width(panel_width(sweep_.filters, first), [&](auto type) {
            convolve<typename decltype(type)::type>(frame, span, suits ? transformed : rows, suits, first);
          });
      }));
    });
  }

 private:
  static constexpr Index kMaxTiles = 24;

  // Up to four rows of the output, or a part of their columns.
  struct Span {
    Pixel corner;
    Index rows, columns;
  };

  Index thread_floats() const { return 2 * kInputs * planes_ * line_; }

  Span span_of(Index piece) const {
    const Index strip = piece / spans_, plane = strip / down_, row = strip % down_ * kOutputs;
    const Range tiles = Range{0, across_}.piece(piece % spans_, spans_);
    return {{plane / sweep_.z.windows, plane % sweep_.z.windows, row, tiles.begin * kRows},
            std::min<Index>(kOutputs, sweep_.y.windows - row), std::min(tiles.end * kRows, sweep_.x.windows) - tiles.begin * kRows};
  }

  // Copies what a span reads, with its padding, to [row][plane]. Returns the largest absolute value.
  float copy_rows(const Span& span, const float* data, float* to) const {
    const Index left = (span.corner.column * sweep_.x.step + sweep_.x.taps[0]) * sweep_.channels;
    const Index begin = std::max<Index>(-left, 0), end = std::min((span.columns - 1) * step_ + depth_, sweep_.x.size * sweep_.channels - left);
    std::fill_n(to, kInputs * planes_ * line_, 0.f);
    Peak peak;
    for (Index y = 0; y < 2 * (span.rows - 1) + kHeight; ++y)
      for (Index plane = 0; plane < planes_; ++plane, to += line_) {
        const Index row = sweep_.source_row(span.corner, sweep_.z.taps[plane], sweep_.y.taps[0] + y);
        if (row < 0) continue;
        for_vectors(begin, end, [&](Index i, auto lanes) INLINE_LAMBDA {
          const Vec values = load(data + (row + left + i), lanes);
          peak.include(values), store(to + i, values, lanes);
        });
      }
    return peak.value();
  }

  // The rule of winograd_range.h. The first value that it tries nearly always settles a window.
  bool is_even(const Span& span, const float* rows, float highest) const {
    if (!(highest < kMaxValue)) return false;
    const float enough = highest / kMaxRatio;
    auto window_suits = [&](const float* window) {
      float own = 0;
      for (Index line = 0; line < kHeight * planes_ && own < enough; ++line) own = std::max(own, pixel_peak(window + line * line_, depth_));
      return (own > 0 ? own : 1) >= enough;
    };
    const Index middle = kHeight * planes_ / 2 * line_ + depth_ / 2;
    for (Index y = 0; y < span.rows; ++y)
      for (Index x = 0; x < span.columns; ++x) {
        const float* window = rows + 2 * y * planes_ * line_ + x * step_;
        if (std::abs(window[middle]) < enough && !window_suits(window)) return false;
      }
    return true;
  }

  // The result is ordered as the packed weights are.
  void transform_rows(const float* from, float* to) const {
    const Index stride = planes_ * line_;
    for (Index i = 0; i < stride; i += kLanes)
      UNROLL for (int odd = 0; odd < 2; ++odd) {
        Vec d[kHeight] = {};
        UNROLL for (int k = 0; k < kHeight - odd; ++k) d[k] = load(from + (2 * k + odd) * stride + i);
        UNROLL for (int pair = 0; pair < kPairs; ++pair) {
          const Vec lower = without_pair(pair, d[0], d[2], d[4]), upper = without_pair(pair, d[1], d[3], d[5]);
          store(to + (4 * pair + odd) * stride + i, upper + kPoints[pair] * lower);
          store(to + (4 * pair + 2 + odd) * stride + i, upper - kPoints[pair] * lower);
          if (!odd && pair == 0) store(to + (kInputs - 1) * stride + i, without_pair(0, d[2], d[4], d[6]) - square_of(0) * lower);
        }
      }
  }

  // One panel of filters. Rows that are not transformed give each row of the output directly.
  template <class T>
  __attribute__((noinline)) void convolve(const Frame& frame, const Span& span, const float* rows, bool is_transformed, Index first) const {
    constexpr Index kWidth = T::vectors * kLanes;
    const Epilogue epilogue(frame, p_, at_, sweep_.filters);
    const Index row_weights = planes_ * depth_ * kWidth, corner = sweep_.target_pixel(span.corner), out_row = sweep_.x.out_size;
    const float* panel = frame[at_.weights] + first * kPackedRows * planes_ * depth_;
    alignas(64) float sums[kPositions][kRows][kWidth];
    for (Index left = 0; left < span.columns; left += kRows) {
      for (Index p = 0; p < (is_transformed ? kPositions : kOutputs); ++p) {
        for (Index x = 0; x < kRows && p < span.rows; ++x) prefetch(epilogue.out + (corner + p * out_row + left + x) * epilogue.pitch + first, kWidth);
        const Index count = !is_transformed ? kHeight : p + 1 < kPositions ? 2 : 1;
        multiply<T>(rows + 2 * p * planes_ * line_ + left * step_, count * planes_, panel + (is_transformed ? 2 * p : kInputs) * row_weights, sums[p][0]);
      }
      for_vectors(first, std::min(first + kWidth, sweep_.filters), [&](Index c, auto lanes) INLINE_LAMBDA {
        const Vec bias = epilogue.bias_at(c, lanes);
        for (Index x = 0; x < std::min<Index>(kRows, span.columns - left); ++x) {
          auto at = [&](int p) INLINE_LAMBDA { return load(sums[p][x] + c - first); };
          Vec y[kOutputs] = {bias, bias, bias, bias};
          if (is_transformed) {
            y[3] += at(kPositions - 1);
            UNROLL for (int pair = 0; pair < kPairs; ++pair) {
              const Vec even = at(2 * pair) + at(2 * pair + 1), odd = at(2 * pair) - at(2 * pair + 1);
              y[0] += even, y[1] += kPoints[pair] * odd, y[2] += square_of(pair) * even, y[3] += kPoints[pair] * square_of(pair) * odd;
            }
          } else {
            UNROLL for (int i = 0; i < kOutputs; ++i) y[i] += at(i);
          }
          epilogue.finish_all(lanes, [&](auto visit) INLINE_LAMBDA {
            UNROLL for (int i = 0; i < kOutputs; ++i)
              if (i < span.rows) visit(y[i], corner + i * out_row + left + x, c);
          });
        }
      });
    }
  }

  template <class T>
  INLINE void multiply(const float* line, Index lines, const float* weights, float* sums) const {
    T tile;
    NoPrefetch none;
    for (; lines > 0; --lines, line += line_, weights += depth_ * T::vectors * kLanes) {
      const float* windows[kRows];
      UNROLL for (int r = 0; r < kRows; ++r) windows[r] = line + r * step_;
      tile.add_rows(windows, weights, depth_, none);
    }
    tile.store_to(sums, T::vectors * kLanes);
  }

  const Sweep sweep_;
  const EpilogueParameters p_;
  const ConvolutionOperands at_;
  const Index planes_;
  const Index depth_, step_;   // the floats of one row of a window, and from one window to the next
  const Index down_, across_;  // strips of four rows, and tiles in each
  Index spans_, line_;
};

}  // namespace

RoutinePtr winograd_rows(const std::string& name, Given& given) {
  if (name == "winograd_rows") return std::make_shared<Forward>(given);
  if (name == "winograd_rows_pack") return std::make_shared<Pack>(given);
  return nullptr;
}

}  // namespace addback::ISA
