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

// Along one axis, pixel i of the data is read by readers[k] with shares[k], for starts[i] <= k < starts[i + 1].
struct Readers : Fields {
  Index NAMED(resized);
  std::vector<Index> NAMED(starts), NAMED(readers);
  std::vector<float> NAMED(shares);  // none is 0
};

class ResizeBackward : public Routine {
 public:
  explicit ResizeBackward(Given& given) : p_{given}, at_{given} {
    table_bytes = bytes_of(p_.y.starts, p_.y.readers, p_.y.shares, p_.x.starts, p_.x.readers, p_.x.shares);
  }

  void run(const Frame& frame) const override {
    const Index work = p_.images * p_.channels * std::max(p_.y.resized * p_.x.resized, p_.height * p_.width);
    parallel_for(p_.images * p_.height, work, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) gather_row(frame, row);
    });
  }

 private:
  void gather_row(const Frame& frame, Index row) const {
    const Index channels = p_.channels, line = p_.x.resized * channels, y = row % p_.height;
    const Index top = p_.y.starts[y], bottom = p_.y.starts[y + 1];
    const Index *rows = p_.y.readers.data(), *columns = p_.x.readers.data();
    const float *downs = p_.y.shares.data(), *acrosses = p_.x.shares.data();
    const float* image = frame[at_.grad] + row / p_.height * p_.y.resized * line;
    float* out = frame[at_.out] + row * p_.width * channels;
    const bool adds = p_.adds;
    for (Index x = 0; x < p_.width; ++x, out += channels) {
      const Index left = p_.x.starts[x], right = p_.x.starts[x + 1];
      const auto gather = [&](auto count, Index c, auto lanes) INLINE_LAMBDA {
        Vec sums[count()] = {};
        for (Index i = top; i < bottom; ++i) {
          Vec along[count()] = {};
          for (Index j = left; j < right; ++j) {
            const float* pixel = image + rows[i] * line + columns[j] * channels + c;
            for (int v = 0; v < count(); ++v) along[v] += acrosses[j] * load(pixel + v * kLanes, lanes);
          }
          for (int v = 0; v < count(); ++v) sums[v] += downs[i] * along[v];
        }
        for (int v = 0; v < count(); ++v) {
          float* to = out + c + v * kLanes;
          store(to, adds ? sums[v] + load(to, lanes) : sums[v], lanes);
        }
      };
      Index c = 0;
      for (; c + 4 * kLanes <= channels; c += 4 * kLanes) gather(std::integral_constant<int, 4>(), c, Whole{});
      for_vectors(c, channels, [&](Index at, auto lanes) INLINE_LAMBDA { gather(std::integral_constant<int, 1>(), at, lanes); });
    }
  }

  struct Parameters : Fields {
    Index NAMED(images), NAMED(channels), NAMED(height), NAMED(width);  // of the data
    Readers NAMED(y), NAMED(x);
    bool NAMED(adds);
  };
  struct Operands : Fields {
    Input NAMED(grad);
    Output NAMED(out);
  };

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr resize(const std::string& name, Given& given) {
  if (name == "resize_backward") return std::make_shared<ResizeBackward>(given);
  return name == "resize" ? std::make_shared<Resize>(given) : nullptr;
}

}  // namespace addback::ISA
