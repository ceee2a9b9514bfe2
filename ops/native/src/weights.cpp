#include "weights.h"

#include <cmath>

namespace addback::ISA {

void Partials::reduce(const Crew& team, const float* sums, int count, float* gradient, bool adds) const {
  team.sync();
  const Range mine = team.share(filters);
  const Index set_size = size();
  for (Index filter = mine.begin; filter < mine.end; ++filter)
    for_vectors(0, channels, [&](Index channel, auto lanes) INLINE_LAMBDA {
      float* out = gradient + (filter * channels + channel) * kernel;
      auto total = [&](Index tap) INLINE_LAMBDA {
        const float* in = sums + filter * filter_stride + tap * tap_stride + channel;
        Vec sum = load(in, lanes);
        for (int set = 1; set < count; ++set) sum += load(in + set * set_size, lanes);
        return sum;
      };
      if (kernel == 1) return store(out, adds ? total(0) + load(out, lanes) : total(0), lanes);
      Index tap = 0;
      for (; tap + kLanes <= taps; tap += kLanes) {
        Vec square[kLanes];
        UNROLL for (int i = 0; i < kLanes; ++i) square[i] = total(tap + i);
        transpose_square(square);
        for (int lane = 0; lane < lanes.count; ++lane) {
          float* to = out + lane * kernel + tap;
          store(to, adds ? square[lane] + load(to) : square[lane]);
        }
      }
      for (; tap < taps; ++tap) {
        const Vec sum = total(tap);
        for (int lane = 0; lane < lanes.count; ++lane) {
          float& element = out[lane * kernel + tap];
          element = adds ? element + sum[lane] : sum[lane];
        }
      }
    });
}

void multiply_group(const float* group, Index rows, const float* panel, Index width, Index depth,
                    float* out, Index stride, bool adds, Prefetch& ahead) {
  for (Index row = 0; row < rows; row += kRows)
    with_tile(std::min<Index>(kRows, rows - row), width, [&](auto type) INLINE_LAMBDA {
      typename decltype(type)::type tile;
      float* corner = out + row * stride;
      UNROLL for (int r = 0; r < tile.rows; ++r) prefetch(corner + r * stride, tile.vectors * kLanes);
      tile.add_columns(group + row, panel, depth, ahead);
      tile.store_to(corner, stride, adds);
    });
}

namespace {

// Into panels of [tap][depth][column], group after group.
class Pack : public Routine {
 public:
  explicit Pack(Given& given) : view_{given}, at_{given} { table_bytes = bytes_of(view_.slots); }

  void run(const Frame& frame) const override {
    const Index taps = view_.taps(), depth = view_.depth;
    view_.for_each_block(kPanel, [&](Index group, Index first, Index width, Range rows) {
      float* panel = frame[at_.out] + (group * round_up(view_.columns, kLanes) + first) * taps * depth;
      view_.read(frame[at_.weights], frame[at_.factors], group, first, width, rows,
                 [=](Index tap, Index row, Index column, Vec values) INLINE_LAMBDA { store(panel + (tap * depth + row) * width + column, values); });
    });
  }

 private:
  const WeightView view_;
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
  if (name == "direct_pack") return std::make_shared<Pack>(given);
  if (name == "fold_factors" || name == "fold_bias") return std::make_shared<Fold>(given, name == "fold_bias");
  return nullptr;
}

}  // namespace addback::ISA
