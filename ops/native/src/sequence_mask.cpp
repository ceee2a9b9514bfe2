// Replaces the steps beyond each sequence's length, in memory shaped (time, batch, inner) or (batch, time, inner).
#include "numbers.h"

namespace addback::ISA {
namespace {

struct Parameters : Fields {
  Index NAMED(time), NAMED(batch), NAMED(inner);
  bool NAMED(is_time_first), NAMED(adds);
  float NAMED(value);
  DType NAMED(length_dtype);
};

struct Operands : Fields {
  Input NAMED(data);
  NumbersInput NAMED(lengths);
  Output NAMED(out);
};

struct SequenceMask : Routine {
  explicit SequenceMask(Given& given) : p_{given}, at_{given} { scratch_bytes = p_.batch * sizeof(Index); }

  void run(const Frame& frame) const override {
    const Numbers given{frame[at_.lengths], p_.length_dtype};
    Index* lengths = static_cast<Index*>(frame.scratch);
    for (Index i = 0; i < p_.batch; ++i) lengths[i] = whole_number("sequence_length", std::min<double>(given[i], p_.time), 0, p_.time);
    const Index rows = p_.time * p_.batch;
    parallel_for(rows, rows * p_.inner, [&](Index begin, Index end) {
      const Parameters p = p_;
      const Index minors = p.is_time_first ? p.batch : p.time;
      for (Index row = begin, major = begin / minors, minor = begin % minors; row < end; ++row) {
        const bool is_kept = p.is_time_first ? major < lengths[minor] : minor < lengths[major];
        if (++minor == minors) minor = 0, ++major;
        const float* data = frame[at_.data] + row * p.inner;
        float* out = frame[at_.out] + row * p.inner;
        if (is_kept && data == out) continue;
        for (Index c = 0; c < p.inner; ++c) {
          const float value = is_kept ? data[c] : p.value;
          out[c] = p.adds ? out[c] + value : value;
        }
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr sequence_mask(const std::string& name, Given& given) {
  return name == "sequence_mask" ? std::make_shared<SequenceMask>(given) : nullptr;
}

}  // namespace addback::ISA
