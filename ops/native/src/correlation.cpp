// Correlation of two channels-last images, and its gradients.
#include "lines.h"

namespace addback::ISA {
namespace {

struct Parameters : Fields {
  Index NAMED(batch), NAMED(channels), NAMED(height), NAMED(width), NAMED(rows), NAMED(columns);
  Index NAMED(kernel_size), NAMED(reach), NAMED(stride1), NAMED(stride2);
  Index NAMED(margin);  // where the first patch starts: before the image, if it is negative
  bool NAMED(is_multiply), NAMED(adds);

  Index displacements() const { return (2 * reach + 1) * (2 * reach + 1); }
  Index work() const { return batch * rows * columns * displacements() * kernel_size * kernel_size * channels; }
  // Null for padding.
  const float* pixel(const float* data, Index image, Index y, Index x) const {
    const bool is_inside = y >= 0 && y < height && x >= 0 && x < width;
    return is_inside ? data + ((image * height + y) * width + x) * channels : nullptr;
  }
};

template <class Lanes>
INLINE Vec channels_of(const float* pixel, Index c, Lanes lanes) {
  return pixel ? load(pixel + c, lanes) : Vec{};
}

struct Forward : Routine {
  struct Operands : Fields {
    Input NAMED(data1), NAMED(data2);
    Output NAMED(out);
  };
  explicit Forward(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    parallel_for(p_.batch * p_.rows, p_.work(), [&](Index begin, Index end) {
      const Parameters p = p_;
      const float *data1 = frame[at_.data1], *data2 = frame[at_.data2];
      const float scale = 1.0 / (p.kernel_size * p.kernel_size * p.channels);
      const Index far = p.reach * p.stride2;
      float* out = frame[at_.out] + begin * p.columns * p.displacements();
      for (Index line = begin; line < end; ++line) {
        const Index image = line / p.rows, top = line % p.rows * p.stride1 + p.margin;
        for (Index column = 0, left = p.margin; column < p.columns; ++column, left += p.stride1) {
          for (Index down = -far; down <= far; down += p.stride2) {
            for (Index across = -far; across <= far; across += p.stride2, ++out) {
              Vec sums{};
              for (Index y = top; y < top + p.kernel_size; ++y) {
                for (Index x = left; x < left + p.kernel_size; ++x) {
                  sums += compare(p, p.pixel(data1, image, y, x), p.pixel(data2, image, y + down, x + across));
                }
              }
              *out = (p.adds ? *out : 0) + sum_of(sums) * scale;
            }
          }
        }
      }
    });
  }

  static INLINE Vec compare(const Parameters& p, const float* first, const float* second) {
    Vec sums{};
    for_vectors(0, p.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
      const Vec a = channels_of(first, c, lanes), b = channels_of(second, c, lanes);
      sums += p.is_multiply ? a * b : (Vec)((Mask)(a - b) & 0x7fffffff);
    });
    return sums;
  }

  const Parameters p_;
  const Operands at_;
};

// The gradient of one image. Each of its pixels collects its own terms, so threads never meet.
template <bool kIsFirst>
struct Backward : Routine {
  struct Operands : Fields {
    Input NAMED(grad), NAMED(own), NAMED(other);
    Output NAMED(out);
  };
  explicit Backward(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    parallel_for(p_.batch * p_.height, p_.work(), [&](Index begin, Index end) {
      for (Index line = begin; line < end; ++line) {
        for (Index x = 0; x < p_.width; ++x) collect(frame, line / p_.height, line % p_.height, x);
      }
    });
  }

  // The outputs along one axis whose patches hold this position of the first image.
  static INLINE std::pair<Index, Index> covering(const Parameters& p, Index position, Index count) {
    const Index last = position - p.margin, first = std::max<Index>(last - p.kernel_size + 1, 0);
    if (last < 0) return {0, 0};
    if (p.stride1 == 1) return {first, std::min(last + 1, count)};
    return {ceil_div(first, p.stride1), std::min(last / p.stride1 + 1, count)};
  }

  void collect(const Frame& frame, Index image, Index y, Index x) const {
    const Parameters p = p_;
    const Index start = ((image * p.height + y) * p.width + x) * p.channels, far = p.reach * p.stride2;
    const float *own = frame[at_.own] + start, *others = frame[at_.other];
    const float* grad = frame[at_.grad] + image * p.rows * p.columns * p.displacements();
    const float scale = 1.0 / (p.kernel_size * p.kernel_size * p.channels);
    float* out = frame[at_.out] + start;
    if (!p.adds) std::fill_n(out, p.channels, 0.0f);
    for (Index down = -far; down <= far; down += p.stride2) {
      const auto [top, bottom] = covering(p, kIsFirst ? y : y - down, p.rows);
      for (Index across = -far; across <= far; across += p.stride2, ++grad) {
        const auto [left, right] = covering(p, kIsFirst ? x : x - across, p.columns);
        if (top >= bottom || left >= right) continue;
        float share = 0;
        for (Index i = top; i < bottom; ++i) {
          for (Index j = left; j < right; ++j) share += grad[(i * p.columns + j) * p.displacements()] * scale;
        }
        const Index sign = kIsFirst ? 1 : -1;
        const float* other = p.pixel(others, image, y + sign * down, x + sign * across);
        for_vectors(0, p.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
          Vec slope = channels_of(other, c, lanes);
          if (!p.is_multiply) {
            const Vec a = kIsFirst ? load(own + c, lanes) : slope, b = kIsFirst ? slope : load(own + c, lanes);
            slope = a >= b ? splat(sign) : a < b ? splat(-sign) : a - b;
          }
          store(out + c, load(out + c, lanes) + share * slope, lanes);
        });
      }
    }
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr correlation(const std::string& name, Given& given) {
  if (name == "correlation_data1") return std::make_shared<Backward<true>>(given);
  if (name == "correlation_data2") return std::make_shared<Backward<false>>(given);
  return name == "correlation" ? std::make_shared<Forward>(given) : nullptr;
}

}  // namespace addback::ISA
