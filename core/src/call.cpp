// The cache-hit path of an imperative call, on the CPython API because every microsecond counts.
#include "call.h"

#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gil.h"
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
    int stype_code;
  };
  std::shared_ptr<Program> program;
  std::vector<Output> fresh;

  std::vector<const Region*> no_slots() const {
    std::vector<const Region*> slots;
    slots.reserve(program->slot_bytes.size());
    return slots;
  }

  // `slots` has the inputs and the given outputs. Each new output goes to keep(number, array).
  template <class Keep>
  void run(PyObject* type, std::vector<const Region*>& slots, std::size_t inputs, const std::vector<double>& scalars, Keep keep) const {
    if (guarded_moment) {
      const auto outputs = slots.begin() + inputs;
      for (auto input = slots.begin(); input != outputs; ++input)  // `total += x` only keeps a tally
        if (std::find(outputs, slots.end(), *input) == slots.end()) check_read(**input);
    }
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      py::object result = make_array(type, fresh[i].stype_code, fresh[i].spec, fresh[i].key, allocate(fresh[i].nbytes));
      if (inputs) as_array(result.ptr())->region.storage->context = slots[0]->storage->context;
      slots.push_back(&as_array(result.ptr())->region);
      keep(i, std::move(result));
    }
    const std::size_t arena_bytes = program->slot_bytes.back();
    const Region arena = arena_bytes ? allocate(arena_bytes) : Region();
    slots.push_back(&arena);
    program->run(slots, {&scalars});
  }
};

using LoweredCallPtr = std::shared_ptr<const LoweredCall>;

std::uint64_t lowerings = 0;  // how many calls have been lowered, counted under the GIL

template <class Content>
py::capsule capsule_of(Content* content) {
  return py::capsule(content, [](void* pointer) { delete static_cast<Content*>(pointer); });
}

template <class Content>
Content& content_of(PyObject* capsule) {
  void* content = capsule ? PyCapsule_GetPointer(capsule, nullptr) : nullptr;
  if (!content) throw py::error_already_set();
  return *static_cast<Content*>(content);
}

// run(array type, inputs, outputs, scalars) returns the list of new outputs.
PyObject* run_call(PyObject* capsule, PyObject* const* args, Py_ssize_t count) {
  return guarded([&] {
    if (count != 4) throw py::type_error("a lowered call takes four arguments");
    const LoweredCall& call = *content_of<LoweredCallPtr>(capsule);
    std::vector<double> scalars(length(args[3]));
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      scalars[i] = PyFloat_AsDouble(PyTuple_GET_ITEM(args[3], i));
      if (scalars[i] == -1 && PyErr_Occurred()) throw py::error_already_set();
    }
    auto slots = call.no_slots();
    for (PyObject* operands : {args[1], args[2]})
      for (Py_ssize_t i = 0; i < length(operands); ++i) slots.push_back(&item(operands, i)->region);
    py::list results(call.fresh.size());
    call.run(args[0], slots, length(args[1]), scalars, [&](std::size_t i, py::object result) {
      PyList_SET_ITEM(results.ptr(), i, result.release().ptr());
    });
    return results;
  });
}

// Remembers the lowered calls of one operator, so that a hit builds no key and runs no Python.
// The cache alone keeps them alive. After any lowering each is looked up again, which tells the
// cache that it is in use.
struct Shortcut {
  struct Seen {
    py::object settings, first, second;  // the operands' keys; None for a second that is no array
    int threads;
    std::uint64_t lowerings;
    std::weak_ptr<const LoweredCall> call;
  };
  py::object look_up;
  bool in_place;
  std::vector<Seen> seen;

  LoweredCallPtr find(PyObject* settings, RawArray* first, RawArray* second) {
    PyObject* second_key = second ? second->key : Py_None;
    const auto equal = [](const py::object& key, PyObject* other) { return PyObject_RichCompareBool(key.ptr(), other, Py_EQ) == 1; };
    seen.resize(64);
    Seen& entry = seen[(PyObject_Hash(first->key) * std::size_t{3} + PyObject_Hash(second_key)) % 64];
    const int threads = default_threads;
    if (entry.settings.ptr() == settings && entry.threads == threads && entry.lowerings == lowerings &&
        equal(entry.first, first->key) && equal(entry.second, second_key))
      if (LoweredCallPtr call = entry.call.lock()) return call;
    const auto object = [](void* pointer) { return py::reinterpret_borrow<py::object>(static_cast<PyObject*>(pointer)); };
    const py::object found = call_python(look_up, second ? py::make_tuple(object(first), object(second)) : py::tuple(py::make_tuple(object(first))));
    const LoweredCallPtr call = content_of<LoweredCallPtr>(PyCFunction_GetSelf(found.ptr()));
    entry = {object(settings), object(first->key), object(second_key), threads, lowerings, call};
    return call;
  }
};

// Whether `object` is a Python number that a double holds exactly.
bool read_scalar(PyObject* object, double& scalar) {
  if (PyFloat_CheckExact(object)) return scalar = PyFloat_AS_DOUBLE(object), true;
  if (!PyLong_CheckExact(object)) return false;
  int overflow;
  scalar = PyLong_AsLongLongAndOverflow(object, &overflow);
  return !overflow && std::abs(scalar) < 0x1p53;
}

// shortcut(settings, array[, array or number]) returns the result, or None for operands that it leaves to Python.
PyObject* run_shortcut(PyObject* capsule, PyObject* const* args, Py_ssize_t count) {
  return guarded([&] {
    if (count != 2 && count != 3) throw py::type_error("a shortcut takes one or two operands");
    Shortcut& shortcut = content_of<Shortcut>(capsule);
    RawArray *first = as_array(args[1]), *second = nullptr;
    py::object result = py::none();
    std::vector<double> scalars;
    if (count == 3) {
      if (double scalar; read_scalar(args[2], scalar)) scalars.push_back(scalar);
      else if (is_array(args[2])) second = as_array(args[2]);
      else return result;
    }
    if (shortcut.in_place && second && first->region.overlaps(second->region)) return result;
    const LoweredCallPtr call = shortcut.find(args[0], first, second);
    auto slots = call->no_slots();
    slots.push_back(&first->region);
    if (second) slots.push_back(&second->region);
    const std::size_t inputs = slots.size();
    if (shortcut.in_place) slots.push_back(&first->region), result = py::reinterpret_borrow<py::object>(args[1]);
    if (call->fresh.size() != !shortcut.in_place) throw py::type_error("a shortcut needs an operator with one output");
    call->run(reinterpret_cast<PyObject*>(Py_TYPE(args[1])), slots, inputs, scalars, [&](std::size_t, py::object made) { result = std::move(made); });
    return result;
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
  static PyMethodDef shortcut_definition = fast("shortcut", run_shortcut);
  module.attr("call_key") = function_for(key_definition, py::none());
  module.def("overlaps", [](const py::sequence& arrays, std::size_t first_written) {
    std::vector<const Region*> regions;
    for (py::handle array : arrays) regions.push_back(&as_array(array.ptr())->region);
    return overlaps(regions, first_written);
  });
  module.def("lowered_call", [](std::shared_ptr<Program> program, const std::vector<py::object>& specs) {
    const auto call = std::make_shared<LoweredCall>(LoweredCall{std::move(program), {}});
    for (const py::object& spec : specs)
      call->fresh.push_back({spec, spec.attr("key"), spec.attr("nbytes").cast<std::size_t>(), spec.attr("stype_code").cast<int>()});
    ++lowerings;
    return function_for(run_definition, capsule_of(new LoweredCallPtr(call)));
  });
  module.def("shortcut", [](py::object look_up, bool in_place) {
    return function_for(shortcut_definition, capsule_of(new Shortcut{std::move(look_up), in_place, {}}));
  });
}

}  // namespace addback
