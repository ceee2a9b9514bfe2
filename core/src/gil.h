// At exit, Python ends a daemon thread that asks for the GIL by unwinding it. Our destructors would
// then abort the process, or touch Python objects without the GIL, so such a thread waits instead.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

namespace addback {

// For calls of Python's C API, which throw nothing else.
template <class Call>
auto or_wait_for_exit(Call call) {
  try {
    return call();
  } catch (...) {
    for (;;) pause();
  }
}

struct WithoutGil {
  PyThreadState* state = PyEval_SaveThread();
  ~WithoutGil() { or_wait_for_exit([&] { PyEval_RestoreThread(state); }); }
};

struct WithGil {
  PyGILState_STATE state = or_wait_for_exit([] { return PyGILState_Ensure(); });
  ~WithGil() { PyGILState_Release(state); }
};

inline pybind11::object call_python(pybind11::handle function, const pybind11::tuple& arguments) {
  PyObject* result = or_wait_for_exit([&] { return PyObject_Call(function.ptr(), arguments.ptr(), nullptr); });
  if (!result) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::object>(result);
}

}  // namespace addback
