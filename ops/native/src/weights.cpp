#include "weights.h"

#include <cmath>

namespace addback::ISA {

void WeightView::copy(const Frame& frame, Index first, Range rows, Index width, float* to,
                      Index tap_stride) const {
  const float* from = frame.at(0) + first * column_stride_ + rows.begin * depth_stride_;
  const float* factors = scaled_ ? frame.at(1) + first : nullptr;
  const Index present = std::min(width, columns - first), count = rows.size();
  const Index down = depth_stride_, across = column_stride_;
  for (const Index tap : taps) {
    if (across > down || factors) {
      for (Index column = 0; column < present; ++column) {
        const float factor = factors ? factors[column] : 1;
        const float* in = from + column * across + tap;
        for (Index row = 0; row < count; ++row) to[row * width + column] = in[row * down] * factor;
      }
    } else {
      for (Index row = 0; row < count; ++row) {
        const float* in = from + row * down + tap;
        for (Index column = 0; column < present; ++column) to[row * width + column] = in[column * across];
      }
    }
    for (Index row = 0; row < count && present < width; ++row)
      std::fill(to + row * width + present, to + (row + 1) * width, 0.f);
    to += tap_stride;
  }
}

void Partials::reduce(const float* sums, int count, float* gradient, bool adds) const {
#pragma omp barrier
  const Range mine = Range{0, filters}.piece(omp_get_thread_num(), omp_get_num_threads());
  const Index set_size = size();
  for (Index filter = mine.begin; filter < mine.end; ++filter)
    for_vectors(0, channels, [&](Index channel, auto lanes) {
      float* out = gradient + (filter * channels + channel) * taps;
      for (Index tap = 0; tap < taps; ++tap) {
        const float* in = sums + filter * filter_stride + tap * tap_stride + channel;
        Vec total = load(in, lanes);
        for (int set = 1; set < count; ++set) total += load(in + set * set_size, lanes);
        if (taps == 1) return store(out, adds ? total + load(out, lanes) : total, lanes);
        for (int lane = 0; lane < lanes.count; ++lane) {
          float& element = out[lane * taps + tap];
          element = adds ? element + total[lane] : total[lane];
        }
      }
    });
}

void multiply_group(const float* group, Index rows, const float* panel, Index width, Index depth,
                    float* out, Index stride, bool adds) {
  for (Index row = 0; row < rows; row += kRows)
    with_tile(std::min<Index>(kRows, rows - row), width, [&](auto type) INLINE_LAMBDA {
      typename decltype(type)::type tile;
      float* corner = out + row * stride;
      UNROLL for (int r = 0; r < tile.rows; ++r) __builtin_prefetch(corner + r * stride, 1);
      tile.add_columns(group + row, panel, depth);
      tile.store_to(corner, stride, adds);
    });
}

namespace {

// Into panels of [tap][depth][column]; or, with `whole`, into one panel of all the columns.
class Pack : public Routine {
 public:
  explicit Pack(const Settings& s) : view_(s), whole_(s.flag("whole")) {}

  void run(const Frame& frame) const override {
    const Index taps = view_.taps.size();
    view_.for_each_block(whole_ ? view_.columns : kPanel, [&](Index first, Range rows) {
      const Index width = whole_ ? view_.columns : panel_width(view_.columns, first);
      float* panel = view_.result(frame) + first * taps * view_.depth;
      view_.copy(frame, first, rows, width, panel + rows.begin * width, view_.depth * width);
    });
  }

 private:
  WeightView view_;
  bool whole_;
};

// Folding BatchNorm into a convolution gives each filter a factor and a new bias.
class Fold : public Routine {
 public:
  Fold(const Settings& s, bool gives_bias)
      : filters_(s.integer("filters")), eps_(s.number("eps")), fix_gamma_(s.flag("fix_gamma")),
        has_bias_(s.flag("bias")), gives_bias_(gives_bias) {}

  // The arguments are gamma, beta, mean, variance, the old bias if there is one, and the result.
  void run(const Frame& frame) const override {
    float* out = frame.at(has_bias_ ? 5 : 4);
    for (Index i = 0; i < filters_; ++i) {
      const double factor = (fix_gamma_ ? 1 : frame.at(0)[i]) / std::sqrt(frame.at(3)[i] + eps_);
      const double bias = has_bias_ ? frame.at(4)[i] : 0;
      out[i] = gives_bias_ ? (bias - frame.at(2)[i]) * factor + frame.at(1)[i] : factor;
    }
  }

 private:
  Index filters_;
  double eps_;
  bool fix_gamma_, has_bias_, gives_bias_;
};

}  // namespace

RoutinePtr weights(const std::string& name, const Settings& settings) {
  if (name == "pack") return std::make_shared<Pack>(settings);
  if (name == "fold_factors" || name == "fold_bias") return std::make_shared<Fold>(settings, name == "fold_bias");
  return nullptr;
}

}  // namespace addback::ISA
