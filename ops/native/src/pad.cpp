// Widens the axes of memory shaped (axes..., inner). Negative margins crop.
#include "kernel.h"

namespace addback::ISA {
namespace {

struct Axis : Fields {
  Index NAMED(size), NAMED(before), NAMED(after);

  Index padded() const { return before + size + after; }
};

struct Parameters : Fields {
  std::vector<Axis> NAMED(axes);
  Index NAMED(inner);
  bool NAMED(repeats_edge), NAMED(reflects), NAMED(adds);
  float NAMED(value);  // if it does neither
};

struct Operands : Fields {
  Input NAMED(data);
  Output NAMED(out);
};

struct Pad : Routine {
  explicit Pad(Given& given) : p_{given}, at_{given} { require(!p_.axes.empty(), "it needs an axis"); }

  void run(const Frame& frame) const override {
    Index cells = 1;
    for (const Axis& axis : p_.axes) cells *= axis.padded();
    parallel_for(cells, cells * p_.inner, [&](Index cell, Index end) {
      const Axis& last = p_.axes.back();
      const Index inner = p_.inner, width = last.padded();
      for (Index row = cell / width, x = cell % width; cell < end; ++row, x = 0) {
        const float* data = source_row(frame[at_.data], row);
        while (x < width && cell < end) {
          const Index inside = x - last.before, source = data ? source_of(last, x) : -1;
          const Index run = !data ? width - x : inside >= 0 && inside < last.size ? last.size - inside : 1;
          const Index count = std::min({run, width - x, end - cell});
          put(frame[at_.out] + cell * inner, source < 0 ? nullptr : data + source * inner, count * inner);
          x += count, cell += count;
        }
      }
    });
  }

  // Negative where the output is constant.
  Index source_of(const Axis& axis, Index position) const {
    const Index i = position - axis.before, edge = std::clamp<Index>(i, 0, axis.size - 1);
    return i == edge || p_.repeats_edge ? edge : p_.reflects ? 2 * edge - i : -1;
  }

  const float* source_row(const float* data, Index row) const {
    Index step = p_.axes.back().size * p_.inner;
    for (auto axis = p_.axes.rbegin() + 1; axis != p_.axes.rend(); row /= axis->padded(), step *= axis->size, ++axis) {
      const Index source = source_of(*axis, row % axis->padded());
      if (source < 0) return nullptr;
      data += source * step;
    }
    return data;
  }

  INLINE void put(float* __restrict to, const float* __restrict from, Index count) const {
    const float value = p_.value;
    if (p_.adds) for (Index i = 0; i < count; ++i) to[i] += from ? from[i] : value;
    else for (Index i = 0; i < count; ++i) to[i] = from ? from[i] : value;
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr pad(const std::string& name, Given& given) { return name == "pad" ? std::make_shared<Pad>(given) : nullptr; }

}  // namespace addback::ISA
