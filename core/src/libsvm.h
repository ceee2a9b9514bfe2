#pragma once

#include <pybind11/pybind11.h>

namespace addback {

void bind_libsvm(pybind11::module_& module);

}  // namespace addback
