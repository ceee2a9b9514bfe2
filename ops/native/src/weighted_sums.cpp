// Multiplies channels-last images by a sparse matrix along each of their two axes.
#include "weighted_sums.h"

#include "writing.h"

namespace addback::ISA {
namespace {

// Output i reads pixels[k] with shares[k], for starts[i] <= k < starts[i + 1].
struct Matrix : Fields {
  Index NAMED(size);  // of the input
  std::vector<Index> NAMED(starts), NAMED(pixels);
  std::vector<float> NAMED(shares);

  Index outputs() const { return starts.size() - 1; }
  Taps operator[](Index i) const { return {pixels.data() + starts[i], shares.data() + starts[i], starts[i + 1] - starts[i]}; }
};

struct Parameters : Fields {
  Index NAMED(images), NAMED(channels);
  Matrix NAMED(y), NAMED(x);
  bool NAMED(adds);
};

struct Operands : Fields {
  Input NAMED(data);
  Output NAMED(out);
};

struct WeightedSums : Routine {
  explicit WeightedSums(Given& given) : p_{given}, at_{given} {
    table_bytes = bytes_of(p_.y.starts, p_.y.pixels, p_.y.shares, p_.x.starts, p_.x.pixels, p_.x.shares);
  }

  void run(const Frame& frame) const override {
    const Index channels = p_.channels, rows = p_.y.outputs(), columns = p_.x.outputs(), pixels = p_.images * rows * columns;
    const Index block = pixels < 1024 ? 8 * kLine : channels, blocks = ceil_div(channels, block);  // a few pixels would not share out evenly
    const Index work = p_.images * channels * std::max<Index>(rows * columns, p_.y.pixels.size() * p_.x.pixels.size());
    parallel_for(pixels * blocks, work, [&](Index begin, Index end) {
      const Index plane = p_.y.size * p_.x.size * channels, first = begin / blocks;
      const float* image = frame[at_.data] + first / columns / rows * plane;
      float* out = frame[at_.out] + first * channels;
      const bool adds = p_.adds;
      for (Index i = begin, c = begin % blocks * block, x = first % columns, y = first / columns % rows; i < end; ++i) {
        weighted_sum(image, p_.x.size, channels, {c, std::min(c + block, channels)}, p_.y[y], p_.x[x],
                     [=](Index at, Vec sum, auto lanes) INLINE_LAMBDA { store_or_add(out + at, sum, lanes, adds); });
        if ((c += block) < channels) continue;
        c = 0, out += channels;
        if (++x == columns) x = 0, ++y;
        if (y == rows) y = 0, image += plane;
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr weighted_sums(const std::string& name, Given& given) {
  return name == "weighted_sums" ? std::make_shared<WeightedSums>(given) : nullptr;
}

}  // namespace addback::ISA
