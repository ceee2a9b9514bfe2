// The cache-hit path of an imperative call, on the CPython API because every microsecond counts.
#include "call.h"

#include <pybind11/stl.h>

#include "program.h"
#include "threads.h"

namespace addback {
namespace {

enum Overlap : char { kApart = '.', kSameStart = '=', kPartly = '~' };

Py_ssize_t length(PyObject* tuple) {
  if (!PyTuple_Check(tuple)) throw py::type_error("expected a tuple");
  return PyTuple_GET_SIZE(tuple);
}

RawArray* item(PyObject* tuple, Py_ssize_t i) { return as_array(PyTuple_GET_ITEM(tuple, i)); }

// call_key(operator key, settings, requests, inputs, outputs): everything that lowering reads.
PyObject* call_key(PyObject*, PyObject* const* args, Py_ssize_t count) {
  return guarded([&] {
    if (count != 5) throw py::type_error("call_key takes five arguments");
    const Py_ssize_t inputs = length(args[3]), operands = inputs + length(args[4]);
    auto operand = [&](Py_ssize_t i) { return i < inputs ? item(args[3], i) : item(args[4], i - inputs); };
    std::string overlaps;
    for (Py_ssize_t i = inputs; i < operands; ++i)
      for (Py_ssize_t j = 0; j < i; ++j) {
        const Region &a = operand(i)->region, &b = operand(j)->region;
        overlaps += !a.overlaps(b) ? kApart : a.data == b.data ? kSameStart : kPartly;
      }
    py::tuple key(5 + operands);
    Py_ssize_t position = 0;
    auto append = [&](py::handle value) { PyTuple_SET_ITEM(key.ptr(), position++, value.inc_ref().ptr()); };
    for (int i = 0; i < 3; ++i) append(args[i]);
    append(py::int_(default_threads.load()));
    append(py::bytes(overlaps));
    for (Py_ssize_t i = 0; i < operands; ++i) append(operand(i)->key);
    return key;
  });
}

// A lowered call. Its slots are the inputs, the given outputs, the new outputs and the arena.
struct LoweredCall {
  struct Output {
    py::object spec, key;
    std::size_t nbytes;
  };
  std::shared_ptr<Program> program;
  std::vector<Output> fresh;
};

// run(array type, inputs, outputs, scalars) returns the list of new outputs.
PyObject* run_call(PyObject* capsule, PyObject* const* args, Py_ssize_t count) {
  return guarded([&] {
    if (count != 4) throw py::type_error("a lowered call takes four arguments");
    const LoweredCall& call = *static_cast<LoweredCall*>(PyCapsule_GetPointer(capsule, nullptr));
    std::vector<double> scalars(length(args[3]));
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      scalars[i] = PyFloat_AsDouble(PyTuple_GET_ITEM(args[3], i));
      if (scalars[i] == -1 && PyErr_Occurred()) throw py::error_already_set();
    }
    std::vector<const Region*> slots;
    slots.reserve(call.program->slot_bytes.size());
    for (PyObject* operands : {args[1], args[2]})
      for (Py_ssize_t i = 0; i < length(operands); ++i) slots.push_back(&item(operands, i)->region);
    py::list results(call.fresh.size());
    for (std::size_t i = 0; i < call.fresh.size(); ++i) {
      const auto& [spec, key, nbytes] = call.fresh[i];
      py::object result = make_array(args[0], spec, key, allocate(nbytes));
      slots.push_back(&as_array(result.ptr())->region);
      PyList_SET_ITEM(results.ptr(), i, result.release().ptr());
    }
    const std::size_t arena_bytes = call.program->slot_bytes.back();
    const Region arena = arena_bytes ? allocate(arena_bytes) : Region();
    slots.push_back(&arena);
    call.program->run(slots, {&scalars});
    return results;
  });
}

template <class Function>
PyMethodDef fast(const char* name, Function function) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(function)), METH_FASTCALL, nullptr};
}

py::object function_for(PyMethodDef& definition, py::handle self) {
  PyObject* function = PyCFunction_New(&definition, self.ptr());
  if (!function) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(function);
}

}  // namespace

void bind_call(py::module_& module) {
  static PyMethodDef key_definition = fast("call_key", call_key);
  static PyMethodDef run_definition = fast("run", run_call);
  module.attr("call_key") = function_for(key_definition, py::none());
  module.def("lowered_call", [](std::shared_ptr<Program> program, const std::vector<py::object>& specs) {
    auto* call = new LoweredCall{std::move(program), {}};
    py::capsule owner(call, [](void* pointer) { delete static_cast<LoweredCall*>(pointer); });
    for (const py::object& spec : specs)
      call->fresh.push_back({spec, spec.attr("key"), spec.attr("nbytes").cast<std::size_t>()});
    return function_for(run_definition, owner);
  });
}

}  // namespace addback
