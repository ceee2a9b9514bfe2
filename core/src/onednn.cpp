// A thin binding of oneDNN. What to ask of it is decided in Python.
#include "onednn.h"

#include <pybind11/stl.h>

#include <dnnl.hpp>
#include <dnnl_debug.h>
#include <map>
#include <optional>

#include "routine.h"
#include "signals.h"
#include "threads.h"

namespace addback {
namespace {

namespace py = pybind11;
using Desc = dnnl::memory::desc;  // of memory: dimensions and layout
using Dims = dnnl::memory::dims;
using Attr = dnnl::primitive_attr;
using Descriptor = dnnl::primitive_desc_base;  // of a primitive: what it computes, and how
using dnnl::algorithm;
using dnnl::prop_kind;

const auto kAffine = dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift;

const dnnl::engine& engine() {
  static const auto* cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);  // outlives every primitive
  return *cpu;
}

dnnl::memory::format_tag format_tag(const std::string& name) {
  static const auto tags = [] {
    std::map<std::string, int> found;
    for (int tag = 0; tag < dnnl_format_tag_last; ++tag)
      found[dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag))] = tag;
    return found;
  }();
  const auto found = tags.find(name);
  if (found == tags.end()) throw py::value_error("oneDNN has no format tag " + name);
  return static_cast<dnnl::memory::format_tag>(found->second);
}

dnnl::memory::data_type data_type(const std::string& name) {
  using Type = dnnl::memory::data_type;
  if (name == "float32") return Type::f32;
  if (name == "int8") return Type::s8;
  if (name == "uint8") return Type::u8;
  throw py::value_error("oneDNN is not bound for " + name);
}

// oneDNN does not tell what a primitive's descriptor and generated code take. Ten kinds, 300 of each,
// raised the resident size by 13 to 50 KB apiece, with a mean of 25 (oneDNN 3.2, AVX2).
constexpr std::size_t kTypicalPrimitiveBytes = 25'000;

bool may_run_faulty_sgemm(const Descriptor& descriptor) {
  if (dnnl::version()->major * 100 + dnnl::version()->minor >= 312) return false;
  const std::string name = descriptor.impl_info_str();
  const bool is_gemm = name.find("gemm") != name.npos && name.find("brgemm") == name.npos;
  return is_gemm || descriptor.get_kind() == dnnl::primitive::kind::rnn;
}

// oneDNN describes no scales. Those of weights have a value for each filter, and the others one.
Desc argument_desc(const Descriptor& descriptor, int id) {
  if (!(id & DNNL_ARG_ATTR_SCALES)) return descriptor.query_md(dnnl::query::exec_arg_md, id);
  const bool has_many = id == (DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS);
  return Desc({has_many ? descriptor.dst_desc(0).get_dims()[1] : 1}, dnnl::memory::data_type::f32, dnnl::memory::format_tag::a);
}

class Primitive : public Routine {
 public:
  Primitive(const Descriptor& descriptor, const std::vector<int>& arguments, std::size_t spare_bytes)
      : primitive_(descriptor.get()), scratch_(descriptor.scratchpad_desc()),
        holds_signals_(may_run_faulty_sgemm(descriptor)) {
    for (int id : arguments) arguments_.emplace_back(id, argument_desc(descriptor, id));
    scratch_bytes = scratch_.get_size() + spare_bytes;
    table_bytes = kTypicalPrimitiveBytes;
  }

  void run(const Frame& frame) const override {
    // Handles are made for each run, because several threads may be in here at once.
    std::unordered_map<int, dnnl::memory> handles;
    for (std::size_t i = 0; i < arguments_.size(); ++i)
      handles.emplace(arguments_[i].first, dnnl::memory(arguments_[i].second, engine(), frame.args[i]));
    if (scratch_bytes) handles.emplace(DNNL_ARG_SCRATCHPAD, dnnl::memory(scratch_, engine(), frame.scratch));
    with_full_team(threads_, [&] {
      thread_local dnnl::stream stream(engine());
      std::optional<HeldSignals> held;
      if (holds_signals_) held.emplace();
      primitive_.execute(stream, handles);
      stream.wait();
    });
  }

 private:
  dnnl::primitive primitive_;
  Desc scratch_;
  const bool holds_signals_;
  const int threads_ = omp_get_max_threads();  // that it was made for
  std::vector<std::pair<int, Desc>> arguments_;
};

Attr attributes(const dnnl::post_ops& post_ops = {}) {
  Attr attr;
  attr.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // the library's own is not thread-safe
  attr.set_fpmath_mode(dnnl::fpmath_mode::strict);        // the environment could ask for bfloat16
  attr.set_post_ops(post_ops);
  return attr;
}

template <class Kind, class... Args>
Descriptor describe(const Attr& attr, const Args&... args) {
  return typename Kind::primitive_desc(engine(), args..., attr);
}

template <class Kind>
typename Kind::primitive_desc hint(const Descriptor& forward) {
  return typename Kind::primitive_desc(forward.get());
}

prop_kind forward_kind(bool training) {
  return training ? prop_kind::forward_training : prop_kind::forward_inference;
}

using D = const Desc&;
using Post = const dnnl::post_ops&;
using Window = std::tuple<Dims, Dims, Dims, Dims>;  // strides, gaps, padding before and after

void bind_convolution(py::module_& m) {
  using Forward = dnnl::convolution_forward;
  const auto direct = algorithm::convolution_direct;
  m.def("convolution", [=](bool training, D src, D weights, D bias, D dst, const Window& window, Post post) {
    const auto& [strides, gaps, before, after] = window;
    return describe<Forward>(attributes(post), forward_kind(training), direct, src, weights, bias, dst,
                           strides, gaps, before, after);
  });
  // Gives the first of oneDNN's implementations whose name `suits`, or else its last.
  m.def("scaled_convolution", [=](D src, D weights, D bias, D dst, const Window& window, Post post, const py::function& suits) {
    const auto& [strides, gaps, before, after] = window;
    Attr attr = attributes(post);
    attr.set_scales_mask(DNNL_ARG_WEIGHTS, weights.get_ndims() > src.get_ndims() ? 0b11 : 0b1);  // groups and filters
    attr.set_scales_mask(DNNL_ARG_DST, 0);
    Forward::primitive_desc found(engine(), forward_kind(false), direct, src, weights, bias, dst, strides, gaps, before, after, attr);
    while (!suits(found.impl_info_str()).cast<bool>() && found.next_impl()) {}
    return Descriptor(found);
  });
  m.def("convolution_backward_data", [=](const Descriptor& forward, D src, D weights, D dst, const Window& window) {
    const auto& [strides, gaps, before, after] = window;
    return describe<dnnl::convolution_backward_data>(attributes(), direct, src, weights, dst, strides, gaps, before,
                                                   after, hint<Forward>(forward));
  });
  m.def("convolution_backward_weights",
        [=](const Descriptor& forward, D src, D weights, D bias, D dst, const Window& window) {
          const auto& [strides, gaps, before, after] = window;
          return describe<dnnl::convolution_backward_weights>(attributes(), direct, src, weights, bias, dst, strides, gaps, before,
                                 after, hint<Forward>(forward));
        });
}

void bind_descriptors(py::module_& m) {
  using namespace dnnl;
  bind_convolution(m);
  m.def("reorder", [](D src, D dst, Post post) -> Descriptor {
    return reorder::primitive_desc(engine(), src, engine(), dst, attributes(post));
  });
  m.def("matmul", [](D src, D weights, D bias, D dst, Post post) {
    return describe<matmul>(attributes(post), src, weights, bias, dst);
  });
  m.def("binary", [](algorithm kind, D lhs, D rhs, D dst, Post post) {
    return describe<binary>(attributes(post), kind, lhs, rhs, dst);
  });
  m.def("sum", [](const std::vector<Desc>& sources, D dst) {
    return describe<sum>(attributes(), dst, std::vector<float>(sources.size(), 1.f), sources);
  });
  m.def("concat", [](const std::vector<Desc>& sources, D dst, int axis) {
    return describe<concat>(attributes(), dst, axis, sources);
  });
  m.def("eltwise", [](algorithm kind, D data, float alpha, float beta) {
    return describe<eltwise_forward>(attributes(), prop_kind::forward_training, kind, data, data, alpha, beta);
  });
  m.def("eltwise_backward", [](const Descriptor& forward, D data) {
    return describe<eltwise_backward>(attributes(), hint<eltwise_forward>(forward).get_algorithm(), data, data, data,
                                    forward.get_alpha(), forward.get_beta(), hint<eltwise_forward>(forward));
  });
  m.def("softmax", [](algorithm kind, D data, int axis) {
    return describe<softmax_forward>(attributes(), prop_kind::forward_training, kind, data, data, axis);
  });
  m.def("softmax_backward", [](const Descriptor& forward, algorithm kind, D data, int axis) {
    return describe<softmax_backward>(attributes(), kind, data, data, data, axis, hint<softmax_forward>(forward));
  });
  m.def("pooling", [](algorithm kind, D src, D dst, const Dims& kernel, const Window& window) {
    const auto& [strides, gaps, before, after] = window;
    return describe<pooling_forward>(attributes(), prop_kind::forward_training, kind, src, dst, strides,
                                   kernel, gaps, before, after);
  });
  m.def("pooling_backward", [](const Descriptor& forward, algorithm kind, D src, D dst, const Dims& kernel, const Window& window) {
    const auto& [strides, gaps, before, after] = window;
    return describe<pooling_backward>(attributes(), kind, src, dst, strides, kernel, gaps, before, after,
                                    hint<pooling_forward>(forward));
  });
  m.def("lrn", [](bool training, D data, Index size, float alpha, float beta, float k) {
    return describe<lrn_forward>(attributes(), forward_kind(training), algorithm::lrn_across_channels,
                               data, data, size, alpha, beta, k);
  });
  m.def("lrn_backward", [](const Descriptor& forward, D data, Index size, float alpha, float beta, float k) {
    return describe<lrn_backward>(attributes(), algorithm::lrn_across_channels, data, data, data, size,
                                alpha, beta, k, hint<lrn_forward>(forward));
  });
  m.def("layer_norm", [](D data, D statistics, float eps) {
    return describe<layer_normalization_forward>(attributes(), prop_kind::forward_training, data, data, statistics, eps, kAffine);
  });
  m.def("layer_norm_backward", [](const Descriptor& forward, D data, D statistics, float eps) {
    return describe<layer_normalization_backward>(attributes(), prop_kind::backward, data, data, data, statistics, eps,
                                                kAffine, hint<layer_normalization_forward>(forward));
  });
  m.def("resampling", [](algorithm kind, D src, D dst) {
    return describe<resampling_forward>(attributes(), prop_kind::forward_training, kind, src, dst);
  });
  m.def("resampling_backward", [](const Descriptor& forward, algorithm kind, D src, D dst) {
    return describe<resampling_backward>(attributes(), kind, src, dst, hint<resampling_forward>(forward));
  });
  m.def("rnn", [](const std::string& mode, bool both_ways, D src, D state, D input_weights, D state_weights, D bias, D dst) {
    const auto kind = prop_kind::forward_inference;
    const auto way = both_ways ? rnn_direction::bidirectional_concat : rnn_direction::unidirectional_left2right;
    if (mode == "lstm")
      return describe<lstm_forward>(attributes(), kind, way, src, state, state, input_weights, state_weights, bias, dst, state, state);
    if (mode == "gru")
      return describe<lbr_gru_forward>(attributes(), kind, way, src, state, input_weights, state_weights, bias, dst, state);
    return describe<vanilla_rnn_forward>(attributes(), kind, algorithm::eltwise_tanh, way, src, state, input_weights,
                                       state_weights, bias, dst, state);
  });
  auto norm_flags = [](bool given_statistics) {
    return given_statistics ? kAffine | normalization_flags::use_global_stats : kAffine;
  };
  m.def("batch_norm", [=](D data, float eps, bool given_statistics) {
    return describe<batch_normalization_forward>(attributes(), prop_kind::forward_training, data, data,
                                               eps, norm_flags(given_statistics));
  });
  m.def("batch_norm_backward", [=](const Descriptor& forward, D data, float eps, bool given_statistics) {
    return describe<batch_normalization_backward>(attributes(), prop_kind::backward, data, data, data, eps,
                                                norm_flags(given_statistics),
                                                hint<batch_normalization_forward>(forward));
  });
}

void bind_constants(py::module_& m) {
#define ALGORITHM(name) .value(#name, algorithm::name)
  py::enum_<algorithm>(m, "Algorithm", py::module_local())
      ALGORITHM(binary_add) ALGORITHM(binary_sub) ALGORITHM(binary_mul) ALGORITHM(binary_div)
      ALGORITHM(eltwise_logistic_use_dst_for_bwd) ALGORITHM(eltwise_tanh_use_dst_for_bwd)
      ALGORITHM(eltwise_elu) ALGORITHM(resampling_nearest)
      ALGORITHM(eltwise_hardswish) ALGORITHM(eltwise_relu) ALGORITHM(eltwise_clip)
      ALGORITHM(softmax_accurate)
      ALGORITHM(pooling_avg_include_padding) ALGORITHM(pooling_avg_exclude_padding);
#define ARGUMENT(name) m.attr(#name) = DNNL_ARG_##name;
  ARGUMENT(SRC) ARGUMENT(SRC_1) ARGUMENT(MULTIPLE_SRC) ARGUMENT(DST) ARGUMENT(WEIGHTS) ARGUMENT(BIAS)
  ARGUMENT(SCALE) ARGUMENT(SHIFT) ARGUMENT(MEAN) ARGUMENT(VARIANCE) ARGUMENT(WORKSPACE) ARGUMENT(ATTR_SCALES)
  ARGUMENT(DIFF_SRC) ARGUMENT(DIFF_DST) ARGUMENT(DIFF_WEIGHTS) ARGUMENT(DIFF_BIAS)
  ARGUMENT(DIFF_SCALE) ARGUMENT(DIFF_SHIFT)
  ARGUMENT(SRC_ITER) ARGUMENT(SRC_ITER_C) ARGUMENT(WEIGHTS_ITER) ARGUMENT(DST_ITER) ARGUMENT(DST_ITER_C)
}

}  // namespace

void bind_onednn(py::module_& parent) {
  const dnnl_version_t* version = dnnl_version();
  if (version->major != DNNL_VERSION_MAJOR || version->minor < DNNL_VERSION_MINOR)
    throw py::import_error("the oneDNN in this process is older than the one addback was built with");
  // Our own cache holds the primitives that are in use. A second as large only fragments the heap.
  dnnl::set_primitive_cache_capacity(std::min(dnnl::get_primitive_cache_capacity(), 128));
  py::module_ m = parent.def_submodule("dnnl");
  py::register_local_exception<dnnl::error>(m, "Error");

  py::class_<Desc>(m, "Desc", py::module_local())
      .def(py::init<>())
      .def(py::init([](const Dims& dims, const std::string& tag, const std::string& dtype) { return Desc(dims, data_type(dtype), format_tag(tag)); }),
           py::arg("dims"), py::arg("tag"), py::arg("dtype") = "float32")
      .def(py::init([](const Dims& dims, const Dims& strides, const std::string& dtype) { return Desc(dims, data_type(dtype), strides); }),
           py::arg("dims"), py::arg("strides"), py::arg("dtype") = "float32")
      .def("__eq__", [](D a, D b) { return a == b; }, py::is_operator())
      .def_property_readonly("dims", [](D desc) { return desc.get_dims(); })
      .def_property_readonly("nbytes", [](D desc) { return desc.get_size(); })
      .def_property_readonly("blocking", [](D desc) {
        return py::make_tuple(desc.get_strides(), desc.get_inner_blks(), desc.get_inner_idxs());
      });
  py::class_<dnnl::post_ops>(m, "PostOps", py::module_local())
      .def(py::init<>())
      .def("sum", [](dnnl::post_ops& post) { post.append_sum(); })
      .def("sum_of", [](dnnl::post_ops& post, const std::string& dtype) { post.append_sum(1.f, 0, data_type(dtype)); })
      .def("eltwise", [](dnnl::post_ops& post, algorithm kind, float alpha, float beta) { post.append_eltwise(kind, alpha, beta); });
  py::class_<Descriptor>(m, "Descriptor", py::module_local())
      .def("desc", [](const Descriptor& descriptor, int id) { return descriptor.query_md(dnnl::query::exec_arg_md, id); })
      .def_property_readonly("implementation", [](const Descriptor& descriptor) { return std::string(descriptor.impl_info_str()); })
      .def("routine", [](const Descriptor& descriptor, const std::vector<int>& arguments, std::size_t spare_bytes) -> RoutinePtr {
        return std::make_shared<Primitive>(descriptor, arguments, spare_bytes);
      }, py::arg("arguments"), py::arg("spare_bytes") = 0);
  bind_constants(m);
  bind_descriptors(m);
}

}  // namespace addback
