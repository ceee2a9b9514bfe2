// Kernels by name. No static constructor does this: it would run on CPUs that lack ISA.
#include "given.h"

namespace addback::ISA {

// Every other .cpp here defines a function of its own name. CMakeLists.txt lists them as FAMILIES.
MakeKernel FAMILIES;

RoutinePtr make_kernel(const std::string& name, Given& given) {
  for (MakeKernel* family : {FAMILIES})
    if (RoutinePtr routine = family(name, given)) return routine;
  return nullptr;
}

}  // namespace addback::ISA
