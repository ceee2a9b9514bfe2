// softmax and log_softmax. All of them can run in place.
#include <array>

#include "exponential.h"
#include "lines.h"
#include "numbers.h"
#include "writing.h"

namespace addback::ISA {
namespace {

struct Parameters : Lines {
  bool NAMED(is_log), NAMED(adds);
  double NAMED(temperature);
  DType NAMED(length_dtype);
};

// A NaN reaches its whole line through the sum.
struct Forward {
  static constexpr int kInputs = 1;
  struct Operands : Fields {
    Input NAMED(data);
    OptionalNumbersInput NAMED(length);
    Output NAMED(out);

    std::array<const float*, 1> inputs(const Frame& frame) const { return {frame[data]}; }
  };

  bool is_log;
  float sign, sharpness;

  explicit Forward(const Parameters& p) : is_log(p.is_log), sign(p.temperature < 0 ? -1 : 1), sharpness(1 / std::abs(p.temperature)) {
    require(!p.adds, "it cannot add, since the output holds the powers meanwhile");
  }

  template <class Line>
  INLINE void operator()(Line line, std::array<const float*, 1> inputs, float* out, bool) const {
    const auto value = [&](Index i, auto lanes) INLINE_LAMBDA { return sign * load(inputs[0] + i, lanes); };
    const Vec top = line.largest(value);
    const auto shifted = [&](Index i, auto lanes) INLINE_LAMBDA { return (value(i, lanes) - top) * sharpness; };
    if (is_log) {
      const Vec sum = line.sum([&](Index i, auto lanes) INLINE_LAMBDA { return exp_of_negative(shifted(i, lanes)); });
      Vec log = splat(std::log(sum[0]));
      if constexpr (!std::is_same_v<Line, Row>)
        for (int lane = 1; lane < kLanes; ++lane) log[lane] = std::log(sum[lane]);
      line.each([&](Index i, auto lanes) INLINE_LAMBDA { store(out + i, shifted(i, lanes) - log, lanes); });
    } else {
      const Vec scale = 1 / line.sum([&](Index i, auto lanes) INLINE_LAMBDA {
        const Vec power = exp_of_negative(shifted(i, lanes));
        store(out + i, power, lanes);
        return power;
      });
      line.each([&](Index i, auto lanes) INLINE_LAMBDA { store(out + i, load(out + i, lanes) * scale, lanes); });
    }
  }
};

struct Backward {
  static constexpr int kInputs = 2;
  struct Operands : Fields {
    Input NAMED(grad), NAMED(output);
    OptionalNumbersInput NAMED(length);
    Output NAMED(out);

    std::array<const float*, 2> inputs(const Frame& frame) const { return {frame[grad], frame[output]}; }
  };

  bool is_log;
  float factor;

  explicit Backward(const Parameters& p) : is_log(p.is_log), factor(1 / p.temperature) {}

  template <class Line>
  INLINE void operator()(Line line, std::array<const float*, 2> inputs, float* out, bool adds) const {
    const float *grad = inputs[0], *output = inputs[1];
    const Vec sum = line.sum([&](Index i, auto lanes) INLINE_LAMBDA {
      return is_log ? load(grad + i, lanes) : load(grad + i, lanes) * load(output + i, lanes);
    });
    line.each([&](Index i, auto lanes) INLINE_LAMBDA {
      const Vec g = load(grad + i, lanes), y = load(output + i, lanes);
      store_or_add(out + i, factor * (is_log ? g - exp_of_negative(y) * sum : y * (g - sum)), lanes, adds);
    });
  }
};

// Applies Forward or Backward to every line.
template <class Rule>
class Softmax : public Routine {
 public:
  explicit Softmax(Given& given) : p_{given}, at_{given}, rule_(p_) {
    require(!at_.length.is_present() || p_.inner == 1, "only rows have lengths");
    pieces = has_short_rows() ? ceil_div(p_.outer, kLanes) : p_.outer * ceil_div(p_.inner, kLanes);
  }

  void run(const Frame& frame) const override {
    const Inputs inputs = at_.inputs(frame);
    float* out = frame[at_.out];
    const Numbers lengths{frame[at_.length], p_.length_dtype};
    if (lengths.data) check_whole_numbers("length", lengths, p_.outer, 0, p_.size);
    if (has_short_rows()) return on_short_rows(inputs, out);
    p_.in_parallel([inputs, out, lengths, rule = rule_, adds = p_.adds](auto line) INLINE_LAMBDA {
      if (lengths.data) {
        const Index length = lengths[line.first / line.size];
        if (!adds) std::fill(out + line.first + length, out + line.first + line.size, 0.f);
        line.size = length;
      }
      rule(line, inputs, out, adds);
    });
  }

 private:
  using Inputs = std::array<const float*, Rule::kInputs>;
  static constexpr Index kShort = 32;

  bool has_short_rows() const { return !at_.length.is_present() && p_.inner == 1 && p_.size < kShort; }

  // A short row would spend its time on sums across lanes. So each gets one lane of a transposed copy.
  void on_short_rows(Inputs inputs, float* out) const {
    const Index size = p_.size, rows = p_.outer;
    parallel_for(ceil_div(rows, kLanes), 4 * rows * size, [&](Index begin, Index end) {
      const Rule rule = rule_;
      const bool adds = p_.adds;
      float copies[Rule::kInputs][kShort * kLanes] = {}, result[kShort * kLanes];
      Inputs columns;
      for (int which = 0; which < Rule::kInputs; ++which) columns[which] = copies[which];
      for (Index first = begin * kLanes; first < end * kLanes; first += kLanes) {
        const Index count = std::min<Index>(kLanes, rows - first);
        for (int which = 0; which < Rule::kInputs; ++which)
          for (Index i = 0; i < size; ++i) {
            const float* from = inputs[which] + first * size + i;
            Vec column{};
            if (count == kLanes) for (int lane = 0; lane < kLanes; ++lane) column[lane] = from[lane * size];
            else for (int lane = 0; lane < count; ++lane) column[lane] = from[lane * size];
            store(copies[which] + i * kLanes, column);
          }
        rule(Column<Whole>{0, size, kLanes, {}}, columns, result, false);
        for (Index lane = 0; lane < count; ++lane) {
          float* to = out + (first + lane) * size;
          for (Index i = 0; i < size; ++i) to[i] = adds ? to[i] + result[i * kLanes + lane] : result[i * kLanes + lane];
        }
      }
    });
  }

  const Parameters p_;
  const typename Rule::Operands at_;
  const Rule rule_;
};

}  // namespace

RoutinePtr softmax(const std::string& name, Given& given) {
  if (name == "softmax") return std::make_shared<Softmax<Forward>>(given);
  if (name == "softmax_backward") return std::make_shared<Softmax<Backward>>(given);
  return nullptr;
}

}  // namespace addback::ISA
