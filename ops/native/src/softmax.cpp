// softmax and log_softmax. All of them can run in place.
#include <cmath>

#include "exponential.h"
#include "lines.h"

namespace addback::ISA {
namespace {

struct Parameters : Lines {
  bool NAMED(is_log);
};

struct Forward : Routine {
  struct Operands : Fields {
    Input NAMED(data);
    Output NAMED(out);
  };

  explicit Forward(Given& given) : p_{given}, at_{given} {}

  // A NaN reaches its whole line through the sum.
  void run(const Frame& frame) const override {
    const float* data = frame[at_.data];
    float* out = frame[at_.out];
    p_.in_parallel([data, out, is_log = p_.is_log](auto line) INLINE_LAMBDA {
      const Vec top = line.largest([=](Index i, auto lanes) INLINE_LAMBDA { return load(data + i, lanes); });
      const Vec sum = line.sum([=](Index i, auto lanes) INLINE_LAMBDA {
        const Vec power = exp_of_negative(load(data + i, lanes) - top);
        if (!is_log) store(out + i, power, lanes);
        return power;
      });
      if (is_log) {
        Vec log = splat(std::log(sum[0]));
        if constexpr (!std::is_same_v<decltype(line), Row>)
          for (int lane = 1; lane < kLanes; ++lane) log[lane] = std::log(sum[lane]);
        line.each([=](Index i, auto lanes) INLINE_LAMBDA { store(out + i, load(data + i, lanes) - top - log, lanes); });
      } else {
        const Vec scale = 1 / sum;
        line.each([=](Index i, auto lanes) INLINE_LAMBDA { store(out + i, load(out + i, lanes) * scale, lanes); });
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

struct Backward : Routine {
  struct Operands : Fields {
    Input NAMED(grad), NAMED(output);
    Output NAMED(out);
  };

  explicit Backward(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const float *grad = frame[at_.grad], *output = frame[at_.output];
    float* out = frame[at_.out];
    p_.in_parallel([grad, output, out, is_log = p_.is_log](auto line) INLINE_LAMBDA {
      const Vec sum = line.sum([=](Index i, auto lanes) INLINE_LAMBDA {
        return is_log ? load(grad + i, lanes) : load(grad + i, lanes) * load(output + i, lanes);
      });
      line.each([=](Index i, auto lanes) INLINE_LAMBDA {
        const Vec g = load(grad + i, lanes), y = load(output + i, lanes);
        store(out + i, is_log ? g - exp_of_negative(y) * sum : y * (g - sum), lanes);
      });
    });
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr softmax(const std::string& name, Given& given) {
  if (name == "softmax") return std::make_shared<Forward>(given);
  if (name == "softmax_backward") return std::make_shared<Backward>(given);
  return nullptr;
}

}  // namespace addback::ISA
