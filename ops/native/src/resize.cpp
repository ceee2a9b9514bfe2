// Bilinear resizing of channels-last images, from tables that say where each row and column samples.
#include "kernel.h"

namespace addback::ISA {
namespace {

struct Samples : Fields {
  std::vector<Index> NAMED(low), NAMED(high);
  std::vector<double> NAMED(share);  // of `high`
};

struct Parameters : Fields {
  Index NAMED(images), NAMED(channels), NAMED(height), NAMED(width);  // of the data
  Samples NAMED(y), NAMED(x);
  bool NAMED(adds);
};

struct Operands : Fields {
  Input NAMED(data);
  Output NAMED(out);
};

// A share of 0 takes nothing, not even of an infinity.
INLINE Vec mix(Vec low, Vec high, float share) { return share == 0 ? low : (1 - share) * low + share * high; }

class Resize : public Routine {
 public:
  explicit Resize(Given& given) : p_{given}, at_{given} {
    table_bytes = bytes_of(p_.y.low, p_.y.high, p_.y.share, p_.x.low, p_.x.high, p_.x.share);
  }

  void run(const Frame& frame) const override {
    const Index channels = p_.channels, line = p_.width * channels, rows = p_.y.low.size(), columns = p_.x.low.size();
    const bool adds = p_.adds;
    parallel_for(p_.images * rows, p_.images * rows * columns * channels, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const Index y = row % rows;
        const float* image = frame[at_.data] + row / rows * p_.height * line;
        const float *above = image + p_.y.low[y] * line, *below = image + p_.y.high[y] * line;
        float* out = frame[at_.out] + row * columns * channels;
        for (Index x = 0; x < columns; ++x, out += channels) {
          const Index left = p_.x.low[x] * channels, right = p_.x.high[x] * channels;
          const float down = p_.y.share[y], across = p_.x.share[x];
          for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
            auto along = [&](const float* in) INLINE_LAMBDA {
              return mix(load(in + left + c, lanes), load(in + right + c, lanes), across);
            };
            const Vec value = mix(along(above), along(below), down);
            store(out + c, adds ? value + load(out + c, lanes) : value, lanes);
          });
        }
      }
    });
  }

 private:
  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr resize(const std::string& name, Given& given) {
  return name == "resize" ? std::make_shared<Resize>(given) : nullptr;
}

}  // namespace addback::ISA
