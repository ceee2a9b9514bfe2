// Bilinear resizing of channels-last images, from tables that say where each row and column samples.
#include "kernel.h"

namespace addback::ISA {
namespace {

struct Samples {
  std::vector<Index> low, high;
  std::vector<double> share;  // of `high`

  Samples(const Settings& s, const std::string& axis)
      : low(s.integers((axis + "_low").c_str())), high(s.integers((axis + "_high").c_str())),
        share(s.values.at(axis + "_share")) {}
};

// A share of 0 takes nothing, not even of an infinity.
INLINE Vec mix(Vec low, Vec high, float share) { return share == 0 ? low : (1 - share) * low + share * high; }

class Resize : public Routine {
 public:
  explicit Resize(const Settings& s) : source_(s.integers("source")), y_(s, "y"), x_(s, "x"), adds_(s.flag("adds")) {}

  void run(const Frame& frame) const override {
    const Index channels = source_[1], line = source_[3] * channels, rows = y_.low.size(), columns = x_.low.size();
    const bool adds = adds_;
    parallel_for(source_[0] * rows, source_[0] * rows * columns * channels, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const Index y = row % rows;
        const float* image = frame.at(0) + row / rows * source_[2] * line;
        const float *above = image + y_.low[y] * line, *below = image + y_.high[y] * line;
        float* out = frame.at(1) + row * columns * channels;
        for (Index x = 0; x < columns; ++x, out += channels) {
          const Index left = x_.low[x] * channels, right = x_.high[x] * channels;
          const float down = y_.share[y], across = x_.share[x];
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
  std::vector<Index> source_;
  Samples y_, x_;
  bool adds_;
};

}  // namespace

RoutinePtr resize(const std::string& name, const Settings& settings) {
  return name == "resize" ? std::make_shared<Resize>(settings) : nullptr;
}

}  // namespace addback::ISA
