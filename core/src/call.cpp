// The cache-hit path of an imperative call, on the CPython API because every microsecond counts.
#include "call.h"

#include <pybind11/stl.h>

#include <algorithm>
#include <numeric>

#include "program.h"
#include "threads.h"

namespace addback {
namespace {

Py_ssize_t length(PyObject* tuple) {
  if (!PyTuple_Check(tuple)) throw py::type_error("expected a tuple");
  return PyTuple_GET_SIZE(tuple);
}

RawArray* item(PyObject* tuple, Py_ssize_t i) { return as_array(PyTuple_GET_ITEM(tuple, i)); }

// (i, j, whether they start at one address) for each i < j that share bytes, in ascending order.
// Arrays before `first_written` are only read, so how they overlap each other is left out.
py::tuple overlaps(const std::vector<const Region*>& regions, std::size_t first_written) {
  if (first_written >= regions.size()) return py::tuple();
  thread_local std::vector<std::size_t> by_address;
  by_address.resize(regions.size());
  std::iota(by_address.begin(), by_address.end(), 0);
  std::sort(by_address.begin(), by_address.end(), [&](auto i, auto j) { return regions[i]->data < regions[j]->data; });
  std::vector<std::tuple<std::size_t, std::size_t, bool>> found;
  thread_local std::vector<std::size_t> open_read, open_written;  // those that may reach further
  open_read.clear(), open_written.clear();
  for (const std::size_t next : by_address) {
    const char* start = regions[next]->data;
    if (!regions[next]->nbytes) continue;
    auto meet = [&](std::vector<std::size_t>& open) {
      auto has_ended = [&](std::size_t i) { return regions[i]->data + regions[i]->nbytes <= start; };
      open.erase(std::remove_if(open.begin(), open.end(), has_ended), open.end());
      for (const std::size_t i : open) found.emplace_back(std::min(i, next), std::max(i, next), regions[i]->data == start);
    };
    meet(open_written);
    if (next >= first_written) meet(open_read);
    (next >= first_written ? open_written : open_read).push_back(next);
  }
  std::sort(found.begin(), found.end());
  py::tuple result(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) PyTuple_SET_ITEM(result.ptr(), i, py::cast(found[i]).release().ptr());
  return result;
}

// call_key(operator key, settings, requests, inputs, outputs): everything that lowering reads.
PyObject* call_key(PyObject*, PyObject* const* args, Py_ssize_t count) {
  return guarded([&] {
    if (count != 5) throw py::type_error("call_key takes five arguments");
    const Py_ssize_t inputs = length(args[3]), outputs = length(args[4]);
    py::tuple key(5 + inputs + outputs);
    Py_ssize_t position = 0;
    auto append = [&](py::handle value) { PyTuple_SET_ITEM(key.ptr(), position++, value.inc_ref().ptr()); };
    for (int i = 0; i < 3; ++i) append(args[i]);
    append(py::int_(default_threads.load()));
    std::vector<const Region*> regions;
    if (outputs) regions.reserve(inputs + outputs);
    for (PyObject* operands : {args[3], args[4]})
      for (Py_ssize_t i = 0; i < length(operands); ++i) {
        append(item(operands, i)->key);
        if (outputs) regions.push_back(&item(operands, i)->region);
      }
    append(overlaps(regions, inputs));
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
    if (guarded_moment) {
      const auto outputs = slots.begin() + length(args[1]);
      for (auto input = slots.begin(); input != outputs; ++input)  // `total += x` only keeps a tally
        if (std::find(outputs, slots.end(), *input) == slots.end()) check_read(**input);
    }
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
  module.def("overlaps", [](const py::sequence& arrays, std::size_t first_written) {
    std::vector<const Region*> regions;
    for (py::handle array : arrays) regions.push_back(&as_array(array.ptr())->region);
    return overlaps(regions, first_written);
  });
  module.def("lowered_call", [](std::shared_ptr<Program> program, const std::vector<py::object>& specs) {
    auto* call = new LoweredCall{std::move(program), {}};
    py::capsule owner(call, [](void* pointer) { delete static_cast<LoweredCall*>(pointer); });
    for (const py::object& spec : specs)
      call->fresh.push_back({spec, spec.attr("key"), spec.attr("nbytes").cast<std::size_t>()});
    return function_for(run_definition, owner);
  });
}

}  // namespace addback
