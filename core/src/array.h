// The base class of NDArray: a region of memory and the spec of what it holds.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "storage.h"

namespace addback {

namespace py = pybind11;

// A plain CPython type, because making a pybind11 instance costs as much as a small call.
struct RawArray {
  PyObject_HEAD
  Region region;
  PyObject* spec;
  PyObject* key;  // spec.key
};

bool is_array(PyObject* object);
RawArray* as_array(PyObject* object);
// Raises inside a user's backward, if the memory was overwritten after the forward.
void check_read(const Region& region);
// Sparse arrays have types of their own. `stype_code` is the spec's, and overrules `type` if need be.
py::object make_array(PyObject* type, int stype_code, py::handle spec, py::handle key, Region region);

// A NumPy view that keeps the storage alive.
py::array numpy_view(const Region& region, std::size_t offset, const py::dtype& dtype,
                     const std::vector<py::ssize_t>& shape, bool writable);

// Runs `body` for a function of the CPython API, turning C++ exceptions into Python's.
template <class Body>
PyObject* guarded(Body body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    py::detail::try_translate_exceptions();
    return nullptr;
  }
}

void bind_array(py::module_& module);

}  // namespace addback
