// The extension module: thread settings, and the other bindings.
#include <pthread.h>

#include "bad_data.h"
#include "call.h"
#include "csv.h"
#include "gil.h"
#include "libsvm.h"
#include "native.h"
#include "onednn.h"
#include "program.h"
#include "threads.h"

namespace addback {
namespace {

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const OutOfMemory& error) {
    py::set_error(py::module_::import("addback.core.errors").attr("OutOfMemory"), error.what());
  } catch (const BadIndex& error) {
    py::set_error(py::module_::import("addback.core.errors").attr("BadIndex"), error.what());
  } catch (const BadData& error) {
    py::set_error(py::module_::import("addback.core.errors").attr("MXNetError"), error.what());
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
  bind_csv(module);
  bind_libsvm(module);
  bind_native(module);
  bind_onednn(module);

  // A child forked while GNU OpenMP has threads waits for them forever.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
  set_default_threads(omp_get_max_threads());
  module.def("default_threads", [] { return default_threads.load(); });
  module.def("set_default_threads", set_default_threads);
  module.def("with_threads", [](int threads, const py::function& function) {
    const ThreadCount thread_count(threads);
    return call_python(function, py::tuple());
  });
}
