// One chosen element in each line of memory shaped (outer, size, inner).
#include "positions.h"
#include "writing.h"

namespace addback::ISA {
namespace {

template <bool kBackward>
struct Pick : Routine {
  struct Parameters : Positions {
    Index NAMED(outer), NAMED(inner);
    bool NAMED(adds);
  };
  struct Operands : Fields {
    OptionalInput NAMED(data), NAMED(grad);  // the first forward, the second backward
    NumbersInput NAMED(indices);
    Output NAMED(out);
  };

  explicit Pick(Given& given) : p_{given}, at_{given} { scratch_bytes = p_.outer * p_.inner * sizeof(Index); }

  void run(const Frame& frame) const override {
    const Index inner = p_.inner, count = p_.outer * inner;
    const float* data = frame[kBackward ? at_.grad : at_.data];
    float* out = frame[at_.out];
    Index* chosen = static_cast<Index*>(frame.scratch);
    p_.resolve(frame[at_.indices], count, [=](Index i, Index position) { chosen[i] = position; });
    if (kBackward && !p_.adds) fill_in_parallel(out, count * p_.size, 0);
    parallel_for(count, 4 * count, [&](Index begin, Index end) {
      for (Index i = begin, outer = begin / inner, column = begin % inner; i < end; ++i) {
        const Index at = (outer * p_.size + chosen[i]) * inner + column;
        if (kBackward) out[at] += data[i];
        else out[i] = p_.adds ? out[i] + data[at] : data[at];
        if (++column == inner) column = 0, ++outer;
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

struct OneHot : Routine {
  struct Parameters : Fields {
    Index NAMED(count), NAMED(depth);
    DType NAMED(index_dtype);
    float NAMED(on), NAMED(off);
  };
  struct Operands : Fields {
    NumbersInput NAMED(indices);
    Output NAMED(out);
  };

  explicit OneHot(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Numbers indices{frame[at_.indices], p_.index_dtype};
    float* out = frame[at_.out];
    fill_in_parallel(out, p_.count * p_.depth, p_.off);
    parallel_for(p_.count, 4 * p_.count, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i)
        if (const double index = indices[i]; index > -1 && index < p_.depth) out[i * p_.depth + static_cast<Index>(index)] = p_.on;
    });
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr pick(const std::string& name, Given& given) {
  if (name == "pick") return std::make_shared<Pick<false>>(given);
  if (name == "pick_backward") return std::make_shared<Pick<true>>(given);
  if (name == "one_hot") return std::make_shared<OneHot>(given);
  return nullptr;
}

}  // namespace addback::ISA
