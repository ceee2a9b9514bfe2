#include "array.h"

#include <pybind11/stl.h>
#include <structmember.h>

#include <utility>

#include "sparse.h"
#include "watch.h"

namespace addback {
namespace {

PyTypeObject* array_type = nullptr;
PyObject* type_by_stype[3] = {};

py::object from_spec(PyObject* type, py::handle spec, Region region) {
  return make_array(type, spec.attr("stype_code").cast<int>(), spec, spec.attr("key"), std::move(region));
}

std::size_t nbytes_of(py::handle spec) { return spec.attr("nbytes").cast<std::size_t>(); }

PyObject* array_new(PyTypeObject* type, PyObject* args, PyObject*) {
  PyObject* spec;
  if (!PyArg_ParseTuple(args, "O", &spec)) return nullptr;
  return guarded([&] {
    const py::handle cls = reinterpret_cast<PyObject*>(type);
    // MXNet's pickles make an array of None, and then call its __setstate__.
    if (spec == Py_None) return py::object(cls.attr("_blank")());
    return from_spec(cls.ptr(), spec, allocate(nbytes_of(spec)));
  });
}

void array_dealloc(PyObject* object) {
  auto* self = reinterpret_cast<RawArray*>(object);
  PyTypeObject* type = Py_TYPE(object);
  self->region.~Region();
  Py_XDECREF(self->spec);
  Py_XDECREF(self->key);
  type->tp_free(object);
  Py_DECREF(type);
}

const Region& region_of(py::handle array) { return as_array(array.ptr())->region; }

py::object view(py::type type, py::handle base, py::handle spec, std::size_t offset) {
  const Region& whole = region_of(base);
  const std::size_t nbytes = nbytes_of(spec);
  if (offset > whole.nbytes || nbytes > whole.nbytes - offset)
    throw py::index_error("a view reaches past its base");
  return from_spec(type.ptr(), spec, {whole.storage, whole.data + offset, nbytes});
}

py::object borrow(py::type type, py::handle spec, py::array source) {
  const auto nbytes = static_cast<std::size_t>(source.nbytes());
  if (!(source.flags() & py::array::c_style) || nbytes != nbytes_of(spec))
    throw py::value_error("only contiguous memory of the right size can be shared");
  char* data = static_cast<char*>(source.mutable_data());
  auto storage = std::make_shared<Storage>();
  storage->loans = 1;
  storage->release = [owner = source.release()] {
    py::gil_scoped_acquire gil;
    owner.dec_ref();
  };
  return from_spec(type.ptr(), spec, {storage, data, nbytes});
}

// All the bytes, for others to write to for as long as the result lives.
py::array lend(py::handle array) {
  const Region& region = region_of(array);
  check_read(region);
  py::capsule loan(new std::shared_ptr<Storage>(region.storage), [](void* pointer) {
    auto* storage = static_cast<std::shared_ptr<Storage>*>(pointer);
    ++(*storage)->past_loans;
    --(*storage)->loans;
    delete storage;
  });
  Watch::notice_loan(region);
  ++region.storage->loans;
  return py::array_t<std::uint8_t>(region.nbytes, reinterpret_cast<std::uint8_t*>(region.data), loan);
}

}  // namespace

bool is_array(PyObject* object) { return PyObject_TypeCheck(object, array_type); }

RawArray* as_array(PyObject* object) {
  if (!is_array(object))
    throw py::type_error(std::string("expected an NDArray, got ") + Py_TYPE(object)->tp_name);
  return reinterpret_cast<RawArray*>(object);
}

void check_read(const Region& region) {
  if (!region.storage->is_stale()) return;
  py::set_error(py::module_::import("addback.core.errors").attr("MXNetError"),
                "it reads an array that was overwritten after its forward; give the new values an array of their own");
  throw py::error_already_set();
}

py::object make_array(PyObject* type, int stype_code, py::handle spec, py::handle key, Region region) {
  if (type_by_stype[0] && (stype_code || type == type_by_stype[1] || type == type_by_stype[2])) type = type_by_stype[stype_code];
  if (stype_code) region.storage->sparse(0);  // now, while no other thread can know of it
  auto* cls = reinterpret_cast<PyTypeObject*>(type);
  if (!PyType_Check(type) || !PyType_IsSubtype(cls, array_type))
    throw py::type_error("expected a subclass of RawArray");
  auto* self = reinterpret_cast<RawArray*>(cls->tp_alloc(cls, 0));
  if (!self) throw py::error_already_set();
  new (&self->region) Region(std::move(region));
  self->spec = spec.inc_ref().ptr();
  self->key = key.inc_ref().ptr();
  return py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(self));
}

py::array numpy_view(const Region& region, std::size_t offset, const py::dtype& dtype,
                     const std::vector<py::ssize_t>& shape, bool writable) {
  py::capsule owner(new std::shared_ptr<Storage>(region.storage), [](void* pointer) {
    delete static_cast<std::shared_ptr<Storage>*>(pointer);
  });
  py::array result(dtype, shape, region.data + offset, owner);
  if (offset + result.nbytes() > region.nbytes) throw py::index_error("a view reaches past its base");
  if (!writable)
    py::detail::array_proxy(result.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
  return result;
}

void bind_array(py::module_& module) {
  static PyMemberDef members[] = {{"_spec", T_OBJECT_EX, offsetof(RawArray, spec), READONLY, nullptr},
                                  {}};
  static PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(array_new)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(array_dealloc)},
                                {Py_tp_members, members},
                                {}};
  static PyType_Spec spec = {"addback.core._native.RawArray", sizeof(RawArray), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  PyObject* type = PyType_FromSpec(&spec);
  if (!type) throw py::error_already_set();
  array_type = reinterpret_cast<PyTypeObject*>(type);
  module.add_object("RawArray", type);

  module.def("view", view);
  module.def("borrow", borrow);
  module.def("lend", lend);
  module.def("swap_contents", [](py::handle first, py::handle second) {
    RawArray *a = as_array(first.ptr()), *b = as_array(second.ptr());
    std::swap(a->region, b->region);
    std::swap(a->spec, b->spec);
    std::swap(a->key, b->key);
  });
  module.def("as_numpy", [](py::handle array, const py::dtype& dtype,
                            const std::vector<py::ssize_t>& shape, bool writable) {
    if (!writable) check_read(region_of(array));
    return numpy_view(region_of(array), 0, dtype, shape, writable);
  });
  module.def("address", [](py::handle array) {
    return reinterpret_cast<std::uintptr_t>(region_of(array).data);
  });
  module.def("mark_written", [](py::handle array) { region_of(array).storage->note_write(); });
  module.def("check_read", [](py::handle array) { check_read(region_of(array)); });
  module.def("next_moment", [] { return ++current_moment; });
  module.def("guard_reads", [](std::uint64_t moment) { return std::exchange(guarded_moment, moment); });
  module.def("holders", [](py::handle array) { return region_of(array).storage.use_count(); });
  module.def("context_of", [](py::handle array) { return region_of(array).storage->context; });
  module.def("set_context", [](py::handle array, int context) { region_of(array).storage->context = context; });
  module.def("set_array_types", [](py::type dense, py::type row_sparse, py::type csr) {
    PyObject* types[] = {dense.release().ptr(), row_sparse.release().ptr(), csr.release().ptr()};
    std::copy_n(types, 3, type_by_stype);
  });
  py::class_<Sparse, std::shared_ptr<Sparse>>(module, "Sparse")
      .def("resize", &Sparse::resize)
      .def("views", [](const Sparse& x, const py::dtype& dtype, std::vector<py::ssize_t> shape, bool writable) {
        shape.insert(shape.begin(), x.count);
        return py::make_tuple(numpy_view(x.key_block(), 0, py::dtype::of<Index>(), {x.count}, writable),
                              numpy_view(x.value_block(), 0, dtype, shape, writable));
      });
  module.def("sparse_of", [](py::handle array) { return region_of(array).storage->sparse(0); });
  py::class_<Watch>(module, "Watch")
      .def(py::init([](py::handle array) { return new Watch(region_of(array)); }))
      .def("has_changed", &Watch::has_changed)
      .def("was_written_outside", &Watch::was_written_outside);
}

}  // namespace addback
