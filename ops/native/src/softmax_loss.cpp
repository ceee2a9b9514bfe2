// The gradient of SoftmaxOutput, with a class number for each line of memory shaped (outer, size, inner).
#include "lines.h"
#include "numbers.h"

namespace addback::ISA {
namespace {

struct Parameters : Lines {
  Index NAMED(ignore_label);
  float NAMED(on), NAMED(off);  // the probability that the label's class should have, and any other
  double NAMED(scale);
  bool NAMED(use_ignore), NAMED(divides_by_valid), NAMED(adds);
  DType NAMED(label_dtype);
};

struct Operands : Fields {
  Input NAMED(output);
  NumbersInput NAMED(label);
  Output NAMED(out);
};

class SoftmaxLoss : public Routine {
 public:
  explicit SoftmaxLoss(Given& given) : p_{given}, at_{given} {
    require((p_.size | p_.inner) >> 31 == 0, "a class or a position needs over 31 bits");
    scratch_bytes = p_.outer * p_.inner * sizeof(std::int32_t);
    pieces = p_.outer * p_.size * p_.inner;
  }

  void run(const Frame& frame) const override {
    std::int32_t* classes = static_cast<std::int32_t*>(frame.scratch);
    const Index valid = read_labels({frame[at_.label], p_.label_dtype}, classes);
    const float scale = p_.scale / (p_.divides_by_valid ? std::max<Index>(valid, 1) : 1);
    parallel_for(pieces, pieces, [&, scale](Index at, Index end) {
      const Parameters p = p_;
      const Index width = p.inner == 1 ? p.size : p.inner;
      for (Index row = at / width, first = at % width; at < end; ++row, first = 0) {
        const float* output = frame[at_.output] + row * width;
        float* out = frame[at_.out] + row * width;
        const auto put = [&](std::int32_t i, std::int32_t own, std::int32_t label) INLINE_LAMBDA {
          const float value = label == kIgnored ? 0 : (output[i] - (own == label ? p.on : p.off)) * scale;
          out[i] = p.adds ? out[i] + value : value;
        };
        const std::int32_t last = std::min(width, first + end - at), *labels = classes + (p.inner == 1 ? row : row / p.size * p.inner);
        const std::int32_t label = *labels, own = row % p.size;
        if (p.inner == 1) for (std::int32_t i = first; i < last; ++i) put(i, i, label);
        else for (std::int32_t i = first; i < last; ++i) put(i, own, labels[i]);
        at += last - first;
      }
    });
  }

 private:
  static constexpr std::int32_t kIgnored = -1;

  // Returns how many differ from `ignore_label`.
  Index read_labels(Numbers labels, std::int32_t* classes) const {
    const Index count = p_.outer * p_.inner;
    const auto is_valid = [&](Index i) { return std::trunc(labels[i]) != p_.ignore_label; };
    Index valid = 0;
    for (Index i = 0; i < count; ++i) valid += is_valid(i);
    if (valid < count && !p_.use_ignore && !Range{0, p_.size}.holds(p_.ignore_label))
      throw BadData("label holds " + std::to_string(p_.ignore_label) + ", expected from 0 to " + std::to_string(p_.size - 1) +
                    "; ignore_label counts only with use_ignore=True");
    for (Index i = 0; i < count; ++i) classes[i] = p_.use_ignore && !is_valid(i) ? kIgnored : whole_number("label", labels[i], 0, p_.size - 1);
    return valid;
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr softmax_loss(const std::string& name, Given& given) {
  return name == "softmax_loss" ? std::make_shared<SoftmaxLoss>(given) : nullptr;
}

}  // namespace addback::ISA
