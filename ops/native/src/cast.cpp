// Converts elements between dtypes, to the values that NumPy gives on x86-64.
#include "kernel.h"

namespace addback::ISA {
namespace {

struct Half {
  std::uint16_t bits;
};
struct Bool {
  std::uint8_t byte;
};

template <class To, class From>
INLINE To with_bits_of(From value) {
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

// Without branches, so that the loops are vectorised, and without arithmetic on subnormal floats, which is slow.
INLINE float widened(Half half) {
  const std::int32_t size = half.bits & 0x7fff, sign = static_cast<std::uint32_t>(half.bits & 0x8000) << 16;
  const std::int32_t normal = (size << 13) + ((size >= 0x7c00 ? 255 - 31 : 127 - 15) << 23);
  return with_bits_of<float>(sign | (size < 0x400 ? with_bits_of<std::int32_t>(size * 0x1p-24f) : normal));
}

INLINE Half narrowed(float value) {
  const std::uint32_t bits = with_bits_of<std::uint32_t>(value), size = bits & 0x7fffffff;
  const std::uint32_t normal = (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;  // ties go to even
  // The last digit of 0.5 is worth 2^-24, as that of a subnormal float16 is. So the addition rounds.
  const std::uint32_t tiny = with_bits_of<std::uint32_t>(with_bits_of<float>(size) + 0.5f) & 0x7ff;
  const std::uint32_t result = size > 0x7f800000 ? 0x7e00 : size < (127 - 14) << 23 ? tiny : std::min(normal, 0x7c00u);
  return {static_cast<std::uint16_t>(result | (bits >> 16 & 0x8000))};
}

template <class To, class From>
INLINE To converted(From value) {
  if constexpr (std::is_same_v<From, Half>) return converted<To>(widened(value));
  else if constexpr (std::is_same_v<From, Bool>) return converted<To>(std::uint8_t{value.byte != 0});
  else if constexpr (std::is_same_v<To, Half>) return narrowed(value);
  else if constexpr (std::is_same_v<To, Bool>) return {value != 0};
  else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    // What does not fit gives the lowest number, and a narrow integer takes the low bits of a wide one.
    using Wide = std::conditional_t<sizeof(To) == 8, std::int64_t, std::int32_t>;
    constexpr From lowest = std::numeric_limits<Wide>::min();
    return static_cast<To>(static_cast<Wide>(__builtin_fabs(value) < -lowest ? value : lowest));
  } else return static_cast<To>(value);
}

using Loop = void (*)(const void* from, void* to, Index begin, Index end);

template <class From, class To>
void convert(const void* from, void* to, Index begin, Index end) {
  const From* __restrict source = static_cast<const From*>(from);
  To* __restrict target = static_cast<To*>(to);
  for (Index i = begin; i < end; ++i) target[i] = converted<To>(source[i]);
}

template <class From, class To>
void add(const void* from, void* to, Index begin, Index end) {
  using Sum = std::conditional_t<std::is_same_v<To, Half>, float, To>;
  const From* __restrict source = static_cast<const From*>(from);
  To* __restrict target = static_cast<To*>(to);
  for (Index i = begin; i < end; ++i) target[i] = converted<To>(converted<Sum>(target[i]) + converted<Sum>(converted<To>(source[i])));
}

// Calls body with a value of the type that has this place in DTYPES of core/types.py.
template <class Body>
Loop with_type(Index code, Body body) {
  switch (code) {
    case 0: return body(float{});
    case 1: return body(double{});
    case 2: return body(Half{});
    case 3: return body(std::uint8_t{});
    case 4: return body(std::int32_t{});
    case 5: return body(std::int8_t{});
    case 6: return body(std::int64_t{});
    case 7: return body(Bool{});
    default: return nullptr;
  }
}

template <class T>
constexpr bool kIsFloat = std::is_floating_point_v<T> || std::is_same_v<T, Half>;

template <class From, class To>
Loop loop_for(bool adds) {
  if constexpr (std::is_same_v<From, double> && std::is_same_v<To, Half>) {
    return nullptr;  // by way of float it would round twice
  } else {
    if constexpr (kIsFloat<From> && kIsFloat<To>)
      if (adds) return add<From, To>;
    if constexpr (!std::is_same_v<From, To>)
      if (!adds) return convert<From, To>;
    return nullptr;
  }
}

struct Cast : Routine {
  struct Parameters : Fields {
    Index NAMED(size), NAMED(source), NAMED(target);  // the last two are codes of dtypes
    bool NAMED(adds);
  };
  struct Operands : Fields {
    Operand<const void> NAMED(x);
    Operand<void> NAMED(out);
  };

  explicit Cast(Given& given) : p_{given}, at_{given} {
    loop_ = with_type(p_.source, [&](auto from) {
      return with_type(p_.target, [&](auto to) { return loop_for<decltype(from), decltype(to)>(p_.adds); });
    });
    require(loop_, "it has no loop for these dtypes");
  }

  void run(const Frame& frame) const override {
    parallel_for(p_.size, p_.size, [&](Index begin, Index end) { loop_(frame[at_.x], frame[at_.out], begin, end); });
  }

  const Parameters p_;
  const Operands at_;
  Loop loop_;
};

}  // namespace

RoutinePtr cast(const std::string& name, Given& given) { return name == "cast" ? std::make_shared<Cast>(given) : nullptr; }

}  // namespace addback::ISA
