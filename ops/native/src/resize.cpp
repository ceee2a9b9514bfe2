// Bilinear resizing of images, from tables that say where each row and column samples.
#include <utility>

#include "writing.h"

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
template <class T>
INLINE T mix(T low, T high, float share) { return share == 0 ? low : (1 - share) * low + share * high; }

// Channels last.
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
            store_or_add(out + c, mix(along(above), along(below), down), lanes, adds);
          });
        }
      }
    });
  }

 protected:
  const Parameters p_;
  const Operands at_;
};

// In the default layout. Each row of the data is stretched once, and then mixed with its neighbour.
class ResizePlanes : public Resize {
 public:
  using Resize::Resize;

  void run(const Frame& frame) const override {
    const Index rows = p_.y.low.size(), columns = p_.x.low.size(), total = p_.images * p_.channels * rows;
    parallel_for(total, total * columns, [&](Index begin, Index end) {
      for (Index first = 0; first < columns; first += kStripe) stripe(frame, begin, end, first, std::min(kStripe, columns - first));
    });
  }

 private:
  static constexpr Index kStripe = 2048;  // columns

  void stripe(const Frame& frame, Index begin, Index end, Index first, Index count) const {
    const Index rows = p_.y.low.size(), columns = p_.x.low.size();
    const bool adds = p_.adds;
    float stretched[2][kStripe];  // an even and an odd row of the data
    Index held[2] = {-1, -1};
    const auto row_of_data = [&](Index number) {
      float* row = stretched[number % 2];
      if (std::exchange(held[number % 2], number) == number) return row;
      const float* data = frame[at_.data] + number * p_.width;
      for (Index x = 0; x < count; ++x) row[x] = mix(data[p_.x.low[first + x]], data[p_.x.high[first + x]], p_.x.share[first + x]);
      return row;
    };
    for (Index row = begin; row < end; ++row) {
      const Index y = row % rows, top = row / rows * p_.height;
      const float *above = row_of_data(top + p_.y.low[y]), *below = row_of_data(top + p_.y.high[y]);
      const float down = p_.y.share[y];
      float* out = frame[at_.out] + row * columns + first;
      for_vectors(0, count, [&](Index x, auto lanes) INLINE_LAMBDA {
        store_or_add(out + x, mix(load(above + x, lanes), load(below + x, lanes), down), lanes, adds);
      });
    }
  }
};

}  // namespace

RoutinePtr resize(const std::string& name, Given& given) {
  if (name == "resize_planes") return std::make_shared<ResizePlanes>(given);
  return name == "resize" ? std::make_shared<Resize>(given) : nullptr;
}

}  // namespace addback::ISA
