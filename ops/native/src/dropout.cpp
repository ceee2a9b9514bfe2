// Dropout. Whether an element stays follows from a key and its number, as in ops/definitions/shared/masks.py.
#include <functional>
#include <numeric>

#include "writing.h"

namespace addback::ISA {
namespace {

using Bits = std::uint32_t __attribute__((vector_size(4 * kLanes)));

struct Parameters : Fields {
  // The axes of memory, and what a step along each adds to an element's number.
  std::vector<Index> NAMED(sizes), NAMED(steps);
  Index NAMED(threshold);
  float NAMED(scale);
  bool NAMED(adds);
};

struct Operands : Fields {
  OptionalInput NAMED(data);  // without it, the output is the mask itself
  Operand<const std::uint64_t> NAMED(key);
  Output NAMED(out);
};

INLINE Bits scrambled(Bits x, std::uint64_t key) {
  x = x * 0x9e3779b1 + static_cast<std::uint32_t>(key);
  x = (x ^ x >> 16) * 0x85ebca6b ^ static_cast<std::uint32_t>(key >> 32);
  x = (x ^ x >> 13) * 0xc2b2ae35;
  return (x ^ x >> 16) * 0x9e3779b1;
}

struct Dropout : Routine {
  explicit Dropout(Given& given) : p_{given}, at_{given} {
    require(!p_.sizes.empty() && p_.sizes.size() == p_.steps.size(), "each of one or more axes needs a step");
  }

  void run(const Frame& frame) const override {
    const Index total = std::accumulate(p_.sizes.begin(), p_.sizes.end(), Index{1}, std::multiplies<>());
    parallel_for(total, 2 * total, [&](Index at, Index end) {
      const float* data = frame[at_.data];
      float* out = frame[at_.out];
      const std::uint64_t key = *frame[at_.key];
      const std::uint32_t step = p_.steps.back(), threshold = p_.threshold;
      const Index width = p_.sizes.back();
      const Vec scale = splat(p_.scale);
      const bool adds = p_.adds;
      Bits lane_steps;
      for (int lane = 0; lane < kLanes; ++lane) lane_steps[lane] = lane * step;
      while (at < end) {
        const Index row_end = std::min(at - at % width + width, end);
        Bits numbers = lane_steps + number_at(at);
        for_vectors(at, row_end, [&](Index i, auto lanes) INLINE_LAMBDA {
          const Vec mask = Vec(Mask(scale) & (scrambled(numbers, key) >= threshold));
          store_or_add(out + i, data ? load(data + i, lanes) * mask : mask, lanes, adds);
          numbers += kLanes * step;
        });
        at = row_end;
      }
    });
  }

  std::uint32_t number_at(Index offset) const {
    Index number = 0;
    for (std::size_t axis = p_.sizes.size(); axis-- > 0; offset /= p_.sizes[axis]) number += offset % p_.sizes[axis] * p_.steps[axis];
    return number;
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr dropout(const std::string& name, Given& given) {
  return name == "dropout" ? std::make_shared<Dropout>(given) : nullptr;
}

}  // namespace addback::ISA
