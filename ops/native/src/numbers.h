// Indices and lengths, which arrive as floats or as integers, and the refusal of bad ones.
//
// A routine checks all of them before it writes anything, and outside any parallel region, which
// no exception may leave. The texts are those of ops/definitions/shared/{counts,positions}.py.
#pragma once

#include <cmath>
#include <cstdio>

#include "bad_data.h"
#include "kernel.h"

namespace addback::ISA {

// An input that is named in `numbers` of Python's `@kernel`. Its DType is a parameter.
using NumbersInput = Operand<const void>;
using OptionalNumbersInput = Operand<const void, Presence::kOptional>;

struct Numbers {
  const void* data;
  DType dtype;  // float32, float64, int32 or int64

  // Calls body(pointer) with the elements' own type.
  template <class Body>
  INLINE auto typed(Body body) const {
    if (dtype.is_float) return dtype.itemsize == 4 ? body(static_cast<const float*>(data)) : body(static_cast<const double*>(data));
    return dtype.itemsize == 4 ? body(static_cast<const std::int32_t*>(data)) : body(static_cast<const std::int64_t*>(data));
  }

  INLINE double operator[](Index i) const {
    return typed([=](const auto* values) INLINE_LAMBDA { return static_cast<double>(values[i]); });
  }
};

inline std::string number_text(const char* format, double value) {
  char text[320];  // room for every digit of the largest double
  std::snprintf(text, sizeof text, format, value);
  return std::isnan(value) ? "nan" : text;
}

// `value` rounded towards zero. It is refused if it is NaN or out of range.
inline Index whole_number(const char* name, double value, Index least, Index most) {
  const double whole = std::trunc(value);
  if (whole >= least && whole <= most) return whole;
  throw BadData(name + (" holds " + number_text("%.8g", value)) + ", expected from " + std::to_string(least) + " to " + std::to_string(most));
}

// After this, `Index(numbers[i])` is in range, and any thread may read it.
inline void check_whole_numbers(const char* name, Numbers numbers, Index count, Index least, Index most) {
  for (Index i = 0; i < count; ++i) whole_number(name, numbers[i], least, most);
}

}  // namespace addback::ISA
