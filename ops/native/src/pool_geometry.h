// Windows over memory shaped (outer, depth, height, width, inner).
// That covers the default layout (inner is 1), channels last and blocked channels.
#pragma once

#include "kernel.h"

namespace addback::ISA {

struct PoolAxis : Fields {
  Index NAMED(size), NAMED(pooled), NAMED(kernel), NAMED(stride), NAMED(before);

  Index begin(Index at) const { return std::max<Index>(at * stride - before, 0); }
  Index end(Index at) const { return std::min(at * stride - before + kernel, size); }
};

struct PoolParameters : Fields {
  Index NAMED(outer), NAMED(inner);
  PoolAxis NAMED(d), NAMED(h), NAMED(w);
  bool NAMED(adds);
};

}  // namespace addback::ISA
