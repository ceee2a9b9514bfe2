// out = f(inputs), or out += f(inputs), over flat float32 memory. All of them can run in place.
#include <cmath>
#include <utility>

#include "kernel.h"

namespace addback::ISA {
namespace {

// `Function` takes a vector from each input, and then the scalars.
template <int Inputs, int Scalars, class Function>
class Map : public Routine {
 public:
  Map(const Settings& settings, Function function)
      : size_(settings.integer("size")), adds_(settings.flag("adds")), function_(function) {}

  void run(const Frame& frame) const override {
    parallel_for(ceil_div(size_, kLanes), size_, [&](Index begin, Index end) {
      apply(frame, begin * kLanes, std::min(end * kLanes, size_), std::make_index_sequence<Inputs>(),
            std::make_index_sequence<Scalars>());
    });
  }

 private:
  template <std::size_t... I, std::size_t... S>
  void apply(const Frame& frame, Index begin, Index end, std::index_sequence<I...>,
             std::index_sequence<S...>) const {
    [[maybe_unused]] const float* const inputs[] = {frame.at(I)..., nullptr};
    [[maybe_unused]] const Vec scalars[] = {splat(frame.scalars[S])..., Vec{}};
    float* const out = frame.at(Inputs);
    const bool adds = adds_;
    const Function function = function_;
    for_vectors(begin, end, [&](Index i, auto lanes) {
      const Vec result = function(load(inputs[I] + i, lanes)..., scalars[S]...);
      store(out + i, adds ? load(out + i, lanes) + result : result, lanes);
    });
  }

  Index size_;
  bool adds_;
  Function function_;
};

template <int Inputs, int Scalars = 0, class Function>
RoutinePtr map(const Settings& settings, Function function) {
  return std::make_shared<Map<Inputs, Scalars, Function>>(settings, function);
}

// exp(x) for x <= 0, or 0 where that is too small for a normal float.
INLINE Vec exp_of_negative(Vec x) {
  const Mask underflows = x < -87;
  x = underflows ? Vec{} : x;
  const Mask power = __builtin_convertvector(x * 1.44269504f - 0.5f, Mask);
  const Vec whole = __builtin_convertvector(power, Vec);
  const Vec rest = x - whole * 0.693359375f + whole * 2.12194440e-4f;  // log(2), in two parts
  Vec series = splat(1);
  for (int n = 7; n > 0; --n) series = 1 + series * rest * (1.f / n);
  return underflows ? Vec{} : series * Vec((power + 127) << 23);
}

// max(x, 0) + log(1 + t) with t = exp(-|x|), where log(1 + t) = 2 atanh(t / (2 + t)).
INLINE Vec softrelu(Vec x) {
  const Vec t = exp_of_negative(x > 0 ? -x : x), ratio = t / (2 + t);
  Vec series{};
  for (int n = 13; n > 0; n -= 2) series = 1.f / n + series * ratio * ratio;
  return (x > 0 ? x : Vec{}) + 2 * ratio * series;
}

Vec expm1(Vec x) {
  for (int i = 0; i < kLanes; ++i) x[i] = std::expm1(x[i]);
  return x;
}

// Bytes of any dtype: copied from an input, or set to zero.
class Bytes : public Routine {
 public:
  Bytes(const Settings& settings, bool copies) : nbytes_(settings.integer("nbytes")), copies_(copies) {}

  void run(const Frame& frame) const override {
    parallel_for(nbytes_, nbytes_ / 16, [&](Index begin, Index end) {
      if (copies_)
        std::memmove(frame.at<char>(1) + begin, frame.at<char>(0) + begin, end - begin);
      else
        std::memset(frame.at<char>(0) + begin, 0, end - begin);
    });
  }

 private:
  Index nbytes_;
  bool copies_;
};

// In memory shaped (outer, size, inner), one NaN along the middle axis makes all of it NaN.
class SpreadNan : public Routine {
 public:
  explicit SpreadNan(const Settings& s) : outer_(s.integer("outer")), size_(s.integer("size")), inner_(s.integer("inner")) {}

  void run(const Frame& frame) const override {
    const Index block = size_ * inner_;
    parallel_for(outer_, outer_ * block / 4, [&](Index begin, Index end) {
      float* values = frame.at(0);
      Mask is_nan{};
      for_vectors(begin * block, end * block, [&](Index i, auto lanes) {
        const Vec value = load(values + i, lanes);
        is_nan |= value != value;
      });
      int any = 0;
      for (int lane = 0; lane < kLanes; ++lane) any |= is_nan[lane];
      if (!any) return;
      for (Index line = begin * inner_; line < end * inner_; ++line) {
        float* first = values + line / inner_ * block + line % inner_;
        bool found = false;
        for (Index i = 0; i < size_; ++i) found |= std::isnan(first[i * inner_]);
        for (Index i = 0; i < size_ && found; ++i) first[i * inner_] = NAN;
      }
    });
  }

 private:
  Index outer_, size_, inner_;
};

}  // namespace

RoutinePtr elementwise(const std::string& name, const Settings& s) {
  auto constant = [&](const char* setting) { return splat(s.number(setting)); };
  if (name == "copy_bytes" || name == "zero_bytes") return std::make_shared<Bytes>(s, name == "copy_bytes");
  if (name == "spread_nan") return std::make_shared<SpreadNan>(s);
  if (name == "fill") return map<0>(s, [value = constant("value")] { return value; });
  if (name == "fill_scalar") return map<0, 1>(s, [](Vec k) { return k; });
  if (name == "copy") return map<1>(s, [](Vec x) { return x; });
  if (name == "negative") return map<1>(s, [](Vec x) { return -x; });
  if (name == "add") return map<2>(s, [](Vec x, Vec y) { return x + y; });
  if (name == "sub") return map<2>(s, [](Vec x, Vec y) { return x - y; });
  if (name == "mul") return map<2>(s, [](Vec x, Vec y) { return x * y; });
  if (name == "div") return map<2>(s, [](Vec x, Vec y) { return x / y; });
  if (name == "add_scalar") return map<1, 1>(s, [](Vec x, Vec k) { return x + k; });
  if (name == "sub_scalar") return map<1, 1>(s, [](Vec x, Vec k) { return x - k; });
  if (name == "rsub_scalar") return map<1, 1>(s, [](Vec x, Vec k) { return k - x; });
  if (name == "mul_scalar") return map<1, 1>(s, [](Vec x, Vec k) { return x * k; });
  if (name == "div_scalar") return map<1, 1>(s, [](Vec x, Vec k) { return x / k; });
  if (name == "rdiv_scalar") return map<1, 1>(s, [](Vec x, Vec k) { return k / x; });
  if (name == "blend")
    return map<2>(s, [kept = constant("kept"), taken = splat(1 - s.number("kept"))](Vec old, Vec now) {
      return old * kept + now * taken;
    });
  if (name == "clip")
    return map<1>(s, [low = constant("low"), high = constant("high")](Vec x) { return clamp(x, low, high); });
  if (name == "clip_backward")
    return map<2>(s, [low = constant("low"), high = constant("high")](Vec grad, Vec x) {
      return (x >= low) & (x <= high) ? grad : Vec{};
    });
  // Where y is not positive it is 0, or a NaN to pass on.
  if (name == "relu_backward") return map<2>(s, [](Vec grad, Vec y) { return y > 0 ? grad : y; });
  if (name == "softrelu") return map<1>(s, [](Vec x) { return softrelu(x); });
  if (name == "softrelu_backward") return map<2>(s, [](Vec grad, Vec y) { return grad * -expm1(-y); });
  return nullptr;
}

}  // namespace addback::ISA
