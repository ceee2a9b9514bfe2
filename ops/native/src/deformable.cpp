// The bilinear samples of a deformable convolution, as columns for a product, and their gradients.
// All is channels-last. One step serves `rows` pixels of the output, from the pixel `first` on.
#include <cmath>

#include "lines.h"

namespace addback::ISA {
namespace {

struct Axis : Fields {
  Index NAMED(size), NAMED(outputs), NAMED(kernel), NAMED(stride), NAMED(dilate), NAMED(pad);
};

struct Parameters : Fields {
  Axis NAMED(down), NAMED(across);
  Index NAMED(channels), NAMED(groups), NAMED(deformable_groups), NAMED(first), NAMED(rows);
  bool NAMED(is_modulated);

  Index taps() const { return down.kernel * across.kernel; }
};

// The pixels on both sides of a point, or -1, and the weight of the second.
struct Neighbours {
  Index pixels[2];
  float weight;
};

INLINE Neighbours neighbours(const Axis& axis, Index output, Index tap, float move, bool fades) {
  const float whole = std::floor(move), weight = std::isinf(move) ? 0 : move - whole;
  const double low = double(output * axis.stride + tap * axis.dilate - axis.pad) + whole;
  if (!((low >= 0 && low < axis.size) || (fades && low == -1 && weight > 0))) return {{-1, -1}, weight};
  const Index pixel = Index(low);
  return {{pixel, pixel + 1 < axis.size ? pixel + 1 : fades ? -1 : pixel}, weight};
}

// A run of channels that shares one point and lies in one group of the columns.
struct Sample {
  Index point;       // its position in the mask
  Index corners[4];  // the positions of its first channel in the data, or -1
  float down, across;
  Index column, count;

  template <class Lanes>
  INLINE Vec corner(const float* data, int which, Index c, Lanes lanes) const {
    return corners[which] < 0 ? Vec{} : load(data + corners[which] + c, lanes);
  }
  INLINE float weight(int which) const { return (which & 2 ? down : 1 - down) * (which & 1 ? across : 1 - across); }
};

// Visits the samples of some rows and channels. A row of the columns is (group, tap, channel).
template <class Visit>
INLINE void for_samples(const Parameters& p, const float* offset, Index begin, Index end, Index from, Index to,
                        Visit visit) {
  const Index taps = p.taps(), width = p.channels / p.groups, shared = p.channels / p.deformable_groups;
  for (Index row = begin; row < end; ++row) {
    const Index pixel = p.first + row, x = pixel % p.across.outputs, line = pixel / p.across.outputs;
    const Index y = line % p.down.outputs, image = line / p.down.outputs;
    for (Index c = from, next; c < to; c = next) {
      const Index group = c / width, moving = c / shared;
      next = std::min({to, (group + 1) * width, (moving + 1) * shared});
      Sample s{(pixel * p.deformable_groups + moving) * taps, {}, 0, 0,
               row * taps * p.channels + group * taps * width + c % width, next - c};
      for (Index i = 0; i < p.down.kernel; ++i) {
        for (Index j = 0; j < p.across.kernel; ++j, ++s.point, s.column += width) {
          const Neighbours ys = neighbours(p.down, y, i, offset[2 * s.point], p.is_modulated);
          const Neighbours xs = neighbours(p.across, x, j, offset[2 * s.point + 1], p.is_modulated);
          for (int k = 0; k < 4; ++k) {
            const Index v = ys.pixels[k / 2], u = xs.pixels[k % 2];
            s.corners[k] = v < 0 || u < 0 ? -1 : ((image * p.down.size + v) * p.across.size + u) * p.channels + c;
          }
          s.down = ys.weight, s.across = xs.weight;
          visit(Sample(s));
        }
      }
    }
  }
}

struct Columns : Routine {
  struct Operands : Fields {
    Input NAMED(data), NAMED(offset);
    OptionalInput NAMED(mask);
    Output NAMED(columns);
  };
  explicit Columns(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const float *data = frame[at_.data], *mask = frame[at_.mask];
    float* columns = frame[at_.columns];
    parallel_for(p_.rows, p_.rows * p_.taps() * (p_.channels + 32), [&](Index begin, Index end) {
      for_samples(p_, frame[at_.offset], begin, end, 0, p_.channels, [=](const Sample s) INLINE_LAMBDA {
        const float scale = mask ? mask[s.point] : 1;
        for_vectors(0, s.count, [&](Index c, auto lanes) INLINE_LAMBDA {
          Vec value{};
          for (int k = 0; k < 4; ++k) value += s.weight(k) * s.corner(data, k, c, lanes);
          store(columns + s.column + c, value * scale, lanes);
        });
      });
    });
  }

  const Parameters p_;
  const Operands at_;
};

// Adds to the gradients of the data, the offsets and the mask, given that of the columns.
struct Gradients : Routine {
  struct Operands : Fields {
    Input NAMED(grad), NAMED(data), NAMED(offset);
    OptionalInput NAMED(mask);
    OptionalOutput NAMED(data_grad), NAMED(offset_grad), NAMED(mask_grad);
  };
  explicit Gradients(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Index work = p_.rows * p_.taps() * (p_.channels + 32);
    if (frame[at_.offset_grad] || frame[at_.mask_grad]) {
      parallel_for(p_.rows, work, [&](Index begin, Index end) { for_points(frame, begin, end); });
    }
    // Any row may reach any pixel, so threads share out the channels, by whole cache lines.
    if (frame[at_.data_grad]) {
      parallel_for(ceil_div(p_.channels, 16), work, [&](Index begin, Index end) {
        for_data(frame, begin * 16, std::min(end * 16, p_.channels));
      });
    }
  }

  void for_points(const Frame& frame, Index begin, Index end) const {
    const float *grad = frame[at_.grad], *data = frame[at_.data], *mask = frame[at_.mask];
    float *offset_grad = frame[at_.offset_grad], *mask_grad = frame[at_.mask_grad];
    for_samples(p_, frame[at_.offset], begin, end, 0, p_.channels, [=](const Sample s) INLINE_LAMBDA {
      const float scale = mask ? mask[s.point] : 1;
      Vec value{}, down{}, across{};
      for_vectors(0, s.count, [&](Index c, auto lanes) INLINE_LAMBDA {
        const Vec g = load(grad + s.column + c, lanes);
        Vec v[4], sample{};
        for (int k = 0; k < 4; ++k) v[k] = s.corner(data, k, c, lanes), sample += s.weight(k) * v[k];
        value += g * sample;
        float scaled[kLanes] = {};  // unused lanes stay 0, even if the scale is infinite
        store(scaled, g * scale, lanes);
        down += load(scaled) * ((v[2] - v[0]) * (1 - s.across) + (v[3] - v[1]) * s.across);
        across += load(scaled) * ((v[1] - v[0]) * (1 - s.down) + (v[3] - v[2]) * s.down);
      });
      if (mask_grad) mask_grad[s.point] += sum_of(value);
      if (!offset_grad) return;
      offset_grad[2 * s.point] += sum_of(down);
      offset_grad[2 * s.point + 1] += sum_of(across);
    });
  }

  void for_data(const Frame& frame, Index from, Index to) const {
    const float *grad = frame[at_.grad], *mask = frame[at_.mask];
    float* data_grad = frame[at_.data_grad];
    for_samples(p_, frame[at_.offset], 0, p_.rows, from, to, [=](const Sample s) INLINE_LAMBDA {
      for (int k = 0; k < 4; ++k) {
        if (s.corners[k] < 0) continue;
        const float share = s.weight(k) * (mask ? mask[s.point] : 1);
        float* pixel = data_grad + s.corners[k];
        for_vectors(0, s.count, [&](Index c, auto lanes) INLINE_LAMBDA {
          store(pixel + c, load(pixel + c, lanes) + share * load(grad + s.column + c, lanes), lanes);
        });
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr deformable(const std::string& name, Given& given) {
  if (name == "deformable_columns") return std::make_shared<Columns>(given);
  return name == "deformable_gradients" ? std::make_shared<Gradients>(given) : nullptr;
}

}  // namespace addback::ISA
