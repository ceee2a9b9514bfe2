// Kernels by name. No static constructor does this: it would run on CPUs that lack ISA.
#include "kernel.h"

namespace addback::ISA {

RoutinePtr make_kernel(const std::string& name, const Settings& settings) {
  for (Family* family : {bands, batch_norm, bias_gradient, depthwise, direct, elementwise, gather, max_pool, resize, updates, weights, winograd})
    if (RoutinePtr routine = family(name, settings)) return routine;
  throw std::invalid_argument("no native kernel is named " + name);
}

}  // namespace addback::ISA
