// The extension module: thread settings, the choice of instruction set, and the other bindings.
#include <pthread.h>
#include <pybind11/stl.h>

#include <dnnl.hpp>

#include "call.h"
#include "gil.h"
#include "onednn.h"
#include "program.h"
#include "threads.h"

namespace addback {

using MakeKernel = RoutinePtr(const std::string& name, const Settings& settings);
namespace baseline { MakeKernel make_kernel; }
namespace avx2 { MakeKernel make_kernel; }
namespace avx512 { MakeKernel make_kernel; }

namespace {

struct InstructionSet {
  const char* name;
  int lanes;
  MakeKernel* make_kernel;
};

// oneDNN's choice, so that ONEDNN_MAX_CPU_ISA limits both libraries.
InstructionSet instruction_set() {
#ifdef __x86_64__
  auto has = [](dnnl::cpu_isa isa) {
    const auto bits = static_cast<unsigned>(isa);
    return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
  };
  if (has(dnnl::cpu_isa::avx512_core)) return {"avx512", 16, avx512::make_kernel};
  if (has(dnnl::cpu_isa::avx2) && __builtin_cpu_supports("fma")) return {"avx2", 8, avx2::make_kernel};
#endif
  return {"baseline", 4, baseline::make_kernel};
}

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const OutOfMemory& error) {
    py::set_error(py::module_::import("addback.core.errors").attr("OutOfMemory"), error.what());
  }
}

}  // namespace
}  // namespace addback

PYBIND11_MODULE(_native, module) {
  using namespace addback;
  py::register_local_exception_translator(translate);
  bind_array(module);
  bind_program(module);
  bind_call(module);
  bind_onednn(module);

  // A child forked while GNU OpenMP has threads waits for them forever.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
  default_threads = omp_get_max_threads();
  module.def("default_threads", [] { return default_threads.load(); });
  module.def("set_default_threads", [](int threads) { default_threads = threads; });
  module.def("with_threads", [](int threads, const py::function& function) {
    const ThreadCount thread_count(threads);
    return call_python(function, py::tuple());
  });

  const InstructionSet isa = instruction_set();
  module.attr("instruction_set") = isa.name;
  module.attr("lanes") = isa.lanes;
  module.def("kernel", [isa](const std::string& name, const py::args& parts, const py::kwargs& given) {
    Settings settings{{}, parts.cast<std::vector<RoutinePtr>>()};
    for (const auto& [key, value] : given)
      settings.values[key.cast<std::string>()] = py::isinstance<py::sequence>(value)
          ? value.cast<std::vector<double>>() : std::vector<double>{value.cast<double>()};
    return isa.make_kernel(name, settings);
  });
}
