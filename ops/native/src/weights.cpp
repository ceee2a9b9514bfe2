#include "weights.h"

#include <cmath>

namespace addback::ISA {

void WeightView::copy(const float* weights, const float* factors, Index first, Range rows, Index width, float* to,
                      Index tap_stride) const {
  const float* from = weights + first * column_stride + rows.begin * depth_stride;
  const Index present = std::min(width, columns - first), count = rows.size();
  const Index down = depth_stride, across = column_stride;
  for (const Index tap : taps) {
    if (across > down || factors) {
      for (Index column = 0; column < present; ++column) {
        const float factor = factors ? factors[first + column] : 1;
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
  explicit Pack(Given& given) : view_{given}, at_{given} { table_bytes = bytes_of(view_.taps); }

  void run(const Frame& frame) const override {
    const Index taps = view_.taps.size();
    view_.for_each_block(view_.whole ? view_.columns : kPanel, [&](Index first, Range rows) {
      const Index width = view_.whole ? view_.columns : panel_width(view_.columns, first);
      float* panel = frame[at_.out] + first * taps * view_.depth;
      view_.copy(frame[at_.weights], frame[at_.factors], first, rows, width, panel + rows.begin * width, view_.depth * width);
    });
  }

 private:
  struct Parameters : WeightView {
    bool NAMED(whole);
  };

  const Parameters view_;
  const PackOperands at_;
};

// Folding BatchNorm into a convolution gives each filter a factor and a new bias.
class Fold : public Routine {
 public:
  Fold(Given& given, bool gives_bias) : p_{given}, at_{given}, gives_bias_(gives_bias) {}

  void run(const Frame& frame) const override {
    for (Index i = 0; i < p_.filters; ++i) {
      const double factor = (p_.fix_gamma ? 1 : frame[at_.gamma][i]) / std::sqrt(frame[at_.var][i] + p_.eps);
      const double bias = at_.bias.is_present() ? frame[at_.bias][i] : 0;
      frame[at_.out][i] = gives_bias_ ? (bias - frame[at_.mean][i]) * factor + frame[at_.beta][i] : factor;
    }
  }

 private:
  struct Parameters : Fields {
    Index NAMED(filters);
    double NAMED(eps);
    bool NAMED(fix_gamma);
  };
  struct Operands : Fields {
    Input NAMED(gamma), NAMED(beta), NAMED(mean), NAMED(var);
    OptionalInput NAMED(bias);  // the convolution's own
    Output NAMED(out);
  };

  const Parameters p_;
  const Operands at_;
  const bool gives_bias_;
};

}  // namespace

RoutinePtr weights(const std::string& name, Given& given) {
  if (name == "pack") return std::make_shared<Pack>(given);
  if (name == "fold_factors" || name == "fold_bias") return std::make_shared<Fold>(given, name == "fold_bias");
  return nullptr;
}

}  // namespace addback::ISA
