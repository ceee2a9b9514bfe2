// SoftmaxOutput's gradient for class numbers, on memory shaped (outer, size, inner).
#include "lines.h"
#include "numbers.h"

namespace addback::ISA {
namespace {

struct Parameters : Lines {
  double NAMED(scale);
  Index NAMED(ignored);
  bool NAMED(ignores), NAMED(divides_by_count), NAMED(adds);
  float NAMED(on), NAMED(off);  // the probabilities of the label's class and of any other
  DType NAMED(label_dtype);
};

struct Operands : Fields {
  Input NAMED(output);
  NumbersInput NAMED(label);
  Output NAMED(out);
};

struct Gradient : Routine {
  explicit Gradient(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Numbers labels{frame[at_.label], p_.label_dtype};
    const Index count = checked_count(labels);
    const float scale = p_.scale / (p_.divides_by_count ? std::max<Index>(count, 1) : 1);
    const float* output = frame[at_.output];
    float* out = frame[at_.out];
    parallel_for(p_.outer * p_.inner, p_.outer * p_.size * p_.inner, [&, p = p_](Index begin, Index end) {
      auto put = [=](Index at, Mask is_class, Mask counts, auto lanes) INLINE_LAMBDA {
        const Vec value = counts ? (load(output + at, lanes) - (is_class ? splat(p.on) : splat(p.off))) * scale : Vec{};
        store(out + at, p.adds ? load(out + at, lanes) + value : value, lanes);
      };
      auto counts = [&](Index line) { return -std::int32_t(!p.ignores || std::trunc(labels[line]) != p.ignored); };
      auto class_of = [&](Index line) { return counts(line) ? std::int32_t(labels[line]) : -1; };
      Mask numbers;
      for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
      for (Index line = begin, step = 1; line < end; line += step) {
        if (p.inner == 1) {
          const Mask label = class_of(line) - numbers, is_counted = Mask{} + counts(line);
          for_vectors(0, p.size, [&](Index c, auto lanes) INLINE_LAMBDA { put(line * p.size + c, label == std::int32_t(c), is_counted, lanes); });
          continue;
        }
        step = std::min<Index>({kLanes, p.inner - line % p.inner, end - line});
        Mask label{}, is_counted{};
        for (int lane = 0; lane < step; ++lane) label[lane] = class_of(line + lane), is_counted[lane] = counts(line + lane);
        const Index first = line / p.inner * p.size * p.inner + line % p.inner;
        for (Index c = 0; c < p.size; ++c) put(first + c * p.inner, label == std::int32_t(c), is_counted, Part{int(step)});
      }
    });
  }

  // How many labels differ from the ignored one.
  Index checked_count(Numbers labels) const {
    Index count = 0;
    for (Index i = 0; i < p_.outer * p_.inner; ++i) {
      if (std::trunc(labels[i]) != p_.ignored) {
        whole_number("label", labels[i], 0, p_.size - 1), ++count;
      } else if (!p_.ignores && (p_.ignored < 0 || p_.ignored >= p_.size)) {
        throw BadData("label holds " + std::to_string(p_.ignored) + ", expected from 0 to " + std::to_string(p_.size - 1) +
                      "; ignore_label counts only with use_ignore=True");
      }
    }
    return count;
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr softmax_output(const std::string& name, Given& given) {
  return name == "softmax_output_backward" ? std::make_shared<Gradient>(given) : nullptr;
}

}  // namespace addback::ISA
