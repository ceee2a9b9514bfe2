// Kernels by name. No static constructor does this: it would run on CPUs that lack ISA.
#include <stdexcept>

#include "kernel.h"

namespace addback::ISA {

RoutinePtr make_kernel(const std::string& name, const Settings& settings) {
  for (Family* family : {elementwise, gather, max_pool})
    if (RoutinePtr routine = family(name, settings)) return routine;
  throw std::invalid_argument("no native kernel is named " + name);
}

}  // namespace addback::ISA
