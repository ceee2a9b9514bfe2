// Indices as positions in an axis, by the rules of ops/definitions/shared/positions.py.
#pragma once

#include <atomic>

#include "numbers.h"

namespace addback::ISA {

struct Positions : Fields {
  Index NAMED(size);  // of the axis
  bool NAMED(clips), NAMED(wraps);  // with neither, an index out of range is refused
  DType NAMED(index_dtype);

  // Calls keep(i, position) for each index, in several threads, and then refuses any bad one.
  // So `keep` writes to scratch memory alone.
  template <class Keep>
  void resolve(const void* indices, Index count, Keep keep) const {
    const Numbers numbers{indices, index_dtype};
    std::atomic<bool> is_bad{false};
    parallel_for(count, count, [&](Index begin, Index end) {
      numbers.typed([&, size = size](const auto* values) {
        for (Index i = begin; i < end; ++i) {
          const double value = values[i];
          const Index position = value > -1 && value < size ? static_cast<Index>(value) : from_outside(values[i]);
          if (position < 0) is_bad = true;
          else keep(i, position);
        }
      });
    });
    if (is_bad) refuse(numbers, count);
  }

 private:
  // Negative if there is none.
  template <class Number>
  Index from_outside(Number index) const {
    if (clips) return index < 0 ? 0 : index > 0 ? size - 1 : -1;
    if (!wraps || !std::isfinite(index)) return -1;
    Index rest;
    if constexpr (std::is_integral_v<Number>) rest = index % size;
    else rest = std::fmod(std::trunc(static_cast<double>(index)), size);
    return rest < 0 ? rest + size : rest;
  }

  [[noreturn]] void refuse(Numbers numbers, Index count) const {
    double low = kInfinity, high = -kInfinity;
    for (Index i = 0; i < count && !std::isnan(high); ++i) {
      const double whole = std::trunc(numbers[i]);
      low = std::min(low, whole), high = whole <= high ? high : whole;
    }
    const std::string stray = number_text("%.0f", high < size ? low : high);
    throw BadIndex("index " + stray + " is out of range for an axis of size " + std::to_string(size));
  }
};

}  // namespace addback::ISA
