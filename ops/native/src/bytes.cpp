// Copying and clearing memory of any dtype, and the repair of a line that holds a NaN.
#include <cmath>

#include "kernel.h"

namespace addback::ISA {
namespace {

// Bytes of any dtype: copied from `x`, or zeros if that is absent.
class Bytes : public Routine {
 public:
  Bytes(Given& given, bool copies) : p_{given}, at_{given} {
    require(at_.x.is_present() == copies, copies ? "missing operand x" : "unknown operand x");
  }

  void run(const Frame& frame) const override {
    parallel_for(p_.nbytes, p_.nbytes / 16, [&](Index begin, Index end) {
      if (at_.x.is_present())
        std::memmove(frame[at_.out] + begin, frame[at_.x] + begin, end - begin);
      else
        std::memset(frame[at_.out] + begin, 0, end - begin);
    });
  }

 private:
  struct Parameters : Fields {
    Index NAMED(nbytes);
  };
  struct Operands : Fields {
    Operand<const char, Presence::kOptional> NAMED(x);
    Operand<char> NAMED(out);
  };

  const Parameters p_;
  const Operands at_;
};

// In memory shaped (outer, size, inner), one NaN along the middle axis of `x` makes all of that line
// NaN in `out`. The other lines of `out` stay as they are.
class SpreadNan : public Routine {
 public:
  explicit SpreadNan(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Index block = p_.size * p_.inner;
    parallel_for(p_.outer, p_.outer * block / 4, [&](Index begin, Index end) {
      const float* values = frame[at_.x];
      Mask is_nan{};
      for_vectors(begin * block, end * block, [&](Index i, auto lanes) {
        const Vec value = load(values + i, lanes);
        is_nan |= value != value;
      });
      int any = 0;
      for (int lane = 0; lane < kLanes; ++lane) any |= is_nan[lane];
      if (!any) return;
      for (Index line = begin * p_.inner; line < end * p_.inner; ++line) {
        const Index first = line / p_.inner * block + line % p_.inner;
        bool found = false;
        for (Index i = 0; i < p_.size; ++i) found |= std::isnan(values[first + i * p_.inner]);
        for (Index i = 0; i < p_.size && found; ++i) frame[at_.out][first + i * p_.inner] = NAN;
      }
    });
  }

 private:
  struct Parameters : Fields {
    Index NAMED(outer), NAMED(size), NAMED(inner);
  };
  struct Operands : Fields {
    Input NAMED(x);
    Output NAMED(out);
  };

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr bytes(const std::string& name, Given& given) {
  if (name == "copy_bytes" || name == "zero_bytes") return std::make_shared<Bytes>(given, name == "copy_bytes");
  if (name == "spread_nan") return std::make_shared<SpreadNan>(given);
  return nullptr;
}

}  // namespace addback::ISA
