// The binding of our own kernels: the choice of instruction set, and `kernel`.
#include "native.h"

#include <pybind11/numpy.h>

#include <dnnl.hpp>

#include "given.h"

namespace addback {

namespace baseline { MakeKernel make_kernel; }
namespace avx2 { MakeKernel make_kernel; }
namespace avx512 { MakeKernel make_kernel; }

namespace {

namespace py = pybind11;

struct InstructionSet {
  const char* name;
  int lanes;
  MakeKernel* make_kernel;
  bool has_vnni = false;  // which the int8 kernels are then told to use
};

// oneDNN's choice, so that ONEDNN_MAX_CPU_ISA limits both libraries.
InstructionSet instruction_set() {
#ifdef __x86_64__
  auto has = [](dnnl::cpu_isa isa) {
    const auto bits = static_cast<unsigned>(isa);
    return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
  };
  if (has(dnnl::cpu_isa::avx512_core)) return {"avx512", 16, avx512::make_kernel, has(dnnl::cpu_isa::avx512_core_vnni)};
  if (has(dnnl::cpu_isa::avx2) && __builtin_cpu_supports("fma"))
    return {"avx2", 8, avx2::make_kernel, ASSEMBLES_AVX2_VNNI && has(dnnl::cpu_isa::avx2_vnni)};
#endif
  return {"baseline", 4, baseline::make_kernel};
}

// Removes an entry and returns it, or null. What remains in the end is unknown to the kernel.
py::object take(const py::dict& entries, const char* name) {
  const py::str key(name);
  auto value = py::reinterpret_borrow<py::object>(PyDict_GetItem(entries.ptr(), key.ptr()));
  if (value) PyDict_DelItem(entries.ptr(), key.ptr());
  return value;
}

class GivenByPython final : public Given {
 public:
  GivenByPython(const std::string& kernel, const py::dict& parameters, const py::dict& operands)
      : kernel_(kernel), operands_(operands), path_{{parameters, nullptr, 0, {}}} {}

  // The routine, what it reads and what it writes.
  py::tuple make(MakeKernel* make_kernel) {
    RoutinePtr routine;
    try {
      routine = make_kernel(kernel_, *this);
    } catch (const std::invalid_argument& error) {
      throw py::value_error("kernel " + kernel_ + ": " + error.what());
    }
    if (!routine) throw py::value_error("no native kernel is named " + kernel_);
    leave();
    for (const auto& entry : operands_) refuse("unknown operand " + std::string(py::str(entry.first)));
    return py::make_tuple(routine, reads_, writes_);
  }

  void enter_field(const char* name) override {
    py::object& unread = path_.back().unread;
    if (!unread) unread = expect(py::isinstance<py::dict>(here()), "a dict").attr("copy")();
    path_.push_back({take(unread, name), name, 0, {}});
    if (!here()) refuse("missing parameter " + location());
  }
  void enter_item(std::size_t index) override { path_.push_back({py::sequence(here())[index], nullptr, index, {}}); }
  void leave() override {
    if (const py::object& unread = path_.back().unread)
      for (py::handle name : unread) refuse("unknown parameter " + location(py::str(name)));
    path_.pop_back();
  }
  std::size_t length() override { return py::len(expect(py::isinstance<py::sequence>(here()), "a sequence")); }

  void read(bool& value) override { value = expect(is_bool(), "a bool").cast<bool>(); }
  void read(Index& value) override { value = number<Index>(PyIndex_Check(here().ptr()), "a 64-bit integer"); }
  void read(double& value) override { value = number<double>(true, "a number"); }
  void read(std::string& value) override { value = expect(py::isinstance<py::str>(here()), "text").cast<std::string>(); }
  void read(DType& value) override {
    const py::dtype dtype = expect(py::isinstance<py::dtype>(here()), "a dtype");
    value = {dtype.kind() == 'f', dtype.itemsize()};
  }
  void read(RoutinePtr& value) override { value = expect(py::isinstance<Routine>(here()), "a routine").cast<RoutinePtr>(); }

  int take_operand(const char* name, bool is_written, Presence presence) override {
    if (!is_written && !writes_.empty()) refuse(std::string("it declares the input ") + name + " after an output");
    const int position = reads_.size() + writes_.size();
    const py::object operand = take(operands_, name);
    if (!operand || operand.is_none()) {
      if (presence != Presence::kOptional) refuse(std::string("missing operand ") + name);
      return -1;
    }
    const bool is_list = presence == Presence::kList;
    if (py::isinstance<py::list>(operand) != is_list)
      refuse(std::string("operand ") + name + (is_list ? " must be a list" : " must be one tensor"));
    (is_written ? writes_ : reads_).attr(is_list ? "extend" : "append")(operand);
    return position;
  }

 private:
  struct Level {
    py::object value;
    const char* name;  // null for an item of a sequence
    std::size_t index;
    py::object unread;  // the fields of a dict
  };

  const py::object& here() const { return path_.back().value; }
  bool is_bool() const { return PyBool_Check(here().ptr()); }

  template <class Number>
  Number number(bool suits, const char* expected) const {
    py::detail::make_caster<Number> caster;
    expect(suits && !is_bool() && caster.load(here(), true), expected);
    return caster;
  }

  const py::object& expect(bool holds, const char* expected) const {
    if (!holds) refuse("parameter " + location() + " is " + std::string(py::repr(here())) + ", expected " + expected);
    return here();
  }

  // Such as "runs[2].length".
  std::string location(const std::string& field = "") const {
    std::string text;
    for (auto level = path_.begin() + 1; level != path_.end(); ++level)
      text += level->name ? std::string(".") + level->name : "[" + std::to_string(level->index) + "]";
    return (field.empty() ? text : text + "." + field).substr(1);
  }

  [[noreturn]] void refuse(const std::string& why) const { throw py::type_error("kernel " + kernel_ + ": " + why); }

  std::string kernel_;
  py::dict operands_;  // those not yet taken
  std::vector<Level> path_;
  py::list reads_, writes_;
};

}  // namespace

void bind_native(py::module_& module) {
  const InstructionSet isa = instruction_set();
  module.attr("instruction_set") = isa.name;
  module.attr("lanes") = isa.lanes;
  module.attr("has_vnni") = isa.has_vnni;
  module.def("kernel", [isa](const std::string& name, const py::dict& parameters, const py::kwargs& operands) {
    return GivenByPython(name, parameters, operands.attr("copy")()).make(isa.make_kernel);
  });
}

}  // namespace addback
