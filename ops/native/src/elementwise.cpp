// out = f(inputs), or out += f(inputs), over flat float32 memory. All of them can run in place.
#include <cmath>
#include <tuple>

#include "exponential.h"

namespace addback::ISA {
namespace {

struct Nullary : Fields {
  Output NAMED(out);

  auto inputs(const Frame&) const { return std::tuple(); }
};
struct Unary : Fields {
  Input NAMED(x);
  Output NAMED(out);

  auto inputs(const Frame& frame) const { return std::tuple(frame[x]); }
};
struct Binary : Fields {
  Input NAMED(x), NAMED(y);
  Output NAMED(out);

  auto inputs(const Frame& frame) const { return std::tuple(frame[x], frame[y]); }
};

struct Parameters : Fields {
  Index NAMED(size);
  bool NAMED(adds);
};
// What some functions take besides.
struct WithScalar : Fields { Scalar NAMED(scalar); };
struct WithValue : Fields { float NAMED(value); };
struct WithShare : Fields { double NAMED(kept); };
struct WithLimits : Fields { float NAMED(low), NAMED(high); };

// `Function` takes a vector from each input, and then the scalar if there is one.
template <class Operands, bool kHasScalar, class Function>
class Map : public Routine {
 public:
  Map(Given& given, Function function)
      : p_{given}, at_{given}, scalar_(kHasScalar ? WithScalar{given}.scalar : Scalar{}), function_(function) {}

  void run(const Frame& frame) const override {
    parallel_for(ceil_div(p_.size, kLanes), p_.size, [&](Index begin, Index end) {
      std::apply([&](auto... inputs) { apply(frame, begin * kLanes, std::min(end * kLanes, p_.size), inputs...); },
                 at_.inputs(frame));
    });
  }

 private:
  template <class... Pointers>
  void apply(const Frame& frame, Index begin, Index end, Pointers... inputs) const {
    const Vec scalar = splat(kHasScalar ? frame[scalar_] : 0);
    float* const out = frame[at_.out];
    const bool adds = p_.adds;
    const Function function = function_;
    for_vectors(begin, end, [&](Index i, auto lanes) {
      Vec result;
      if constexpr (kHasScalar) result = function(load(inputs + i, lanes)..., scalar);
      else result = function(load(inputs + i, lanes)...);
      store(out + i, adds ? load(out + i, lanes) + result : result, lanes);
    });
  }

  const Parameters p_;
  const Operands at_;
  const Scalar scalar_;
  const Function function_;
};

constexpr bool kScalar = true;

template <class Operands, bool kHasScalar = false, class Function>
RoutinePtr map(Given& given, Function function) {
  return std::make_shared<Map<Operands, kHasScalar, Function>>(given, function);
}

// max(x, 0) + log(1 + t) with t = exp(-|x|), where log(1 + t) = 2 atanh(t / (2 + t)).
INLINE Vec softrelu(Vec x) {
  const Vec t = exp_of_negative(x > 0 ? -x : x), ratio = t / (2 + t);
  Vec series{};
  for (int n = 13; n > 0; n -= 2) series = 1.f / n + series * ratio * ratio;
  return (x > 0 ? x : Vec{}) + 2 * ratio * series;
}

// The standard normal distribution at x. Both values are exactly 0 far out in the left tail.
struct Normal {
  Vec cdf, density;

  INLINE explicit Normal(Vec x) {
    const Vec bell = exp_of_negative(-0.5f * x * x), t = 1 / (1 + 0.25f * Vec(Mask(x) & 0x7fffffff));
    // A fit of tail / bell for |x| up to 13.5, with a relative error below 5e-7.
    Vec ratio = splat(-0.0292537203f);
    for (float factor : {0.0440596462f, 0.0787961486f, 0.00774583359f, 0.11453308f, 0.0831046741f, 0.101383984f, 0.0996301417f})
      ratio = ratio * t + factor;
    const Vec tail = ratio * t * bell;
    cdf = x > 0 ? 1 - tail : tail, density = 0.398942280f * bell;
  }
};

// tail * x, where the tail falls faster than x grows: 0 * inf is 0.
INLINE Vec vanishing_product(Vec tail, Vec x) { return tail == 0 ? Vec{} : tail * x; }

Vec expm1(Vec x) {
  for (int i = 0; i < kLanes; ++i) x[i] = std::expm1(x[i]);
  return x;
}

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

  const Parameters p_;
  const Unary at_;
};

}  // namespace

RoutinePtr elementwise(const std::string& name, Given& given) {
  if (name == "copy_bytes" || name == "zero_bytes") return std::make_shared<Bytes>(given, name == "copy_bytes");
  if (name == "spread_nan") return std::make_shared<SpreadNan>(given);
  if (name == "fill") return map<Nullary>(given, [value = splat(WithValue{given}.value)] { return value; });
  if (name == "fill_scalar") return map<Nullary, kScalar>(given, [](Vec k) { return k; });
  if (name == "copy") return map<Unary>(given, [](Vec x) { return x; });
  if (name == "negative") return map<Unary>(given, [](Vec x) { return -x; });
  if (name == "add") return map<Binary>(given, [](Vec x, Vec y) { return x + y; });
  if (name == "sub") return map<Binary>(given, [](Vec x, Vec y) { return x - y; });
  if (name == "mul") return map<Binary>(given, [](Vec x, Vec y) { return x * y; });
  if (name == "div") return map<Binary>(given, [](Vec x, Vec y) { return x / y; });
  if (name == "add_scalar") return map<Unary, kScalar>(given, [](Vec x, Vec k) { return x + k; });
  if (name == "sub_scalar") return map<Unary, kScalar>(given, [](Vec x, Vec k) { return x - k; });
  if (name == "rsub_scalar") return map<Unary, kScalar>(given, [](Vec x, Vec k) { return k - x; });
  if (name == "mul_scalar") return map<Unary, kScalar>(given, [](Vec x, Vec k) { return x * k; });
  if (name == "div_scalar") return map<Unary, kScalar>(given, [](Vec x, Vec k) { return x / k; });
  if (name == "rdiv_scalar") return map<Unary, kScalar>(given, [](Vec x, Vec k) { return k / x; });
  if (name == "blend") {
    const WithShare p{given};
    return map<Binary>(given, [kept = splat(p.kept), taken = splat(1 - p.kept)](Vec x, Vec y) { return x * kept + y * taken; });
  }
  if (name == "clip" || name == "clip_backward") {
    const WithLimits p{given};
    const Vec low = splat(p.low), high = splat(p.high);
    if (name == "clip") return map<Unary>(given, [=](Vec x) { return clamp(x, low, high); });
    return map<Binary>(given, [=](Vec grad, Vec y) { return (y >= low) & (y <= high) ? grad : Vec{}; });
  }
  // Where y is not positive it is 0, or a NaN to pass on.
  if (name == "relu_backward") return map<Binary>(given, [](Vec grad, Vec y) { return y > 0 ? grad : y; });
  if (name == "softrelu") return map<Unary>(given, [](Vec x) { return softrelu(x); });
  if (name == "softrelu_backward") return map<Binary>(given, [](Vec grad, Vec y) { return grad * -expm1(-y); });
  if (name == "gelu") return map<Unary>(given, [](Vec x) INLINE_LAMBDA { return vanishing_product(Normal(x).cdf, x); });
  if (name == "gelu_backward")
    return map<Binary>(given, [](Vec grad, Vec x) INLINE_LAMBDA {
      const Normal normal(x);
      return grad * (normal.cdf + vanishing_product(normal.density, x));
    });
  return nullptr;
}

}  // namespace addback::ISA
