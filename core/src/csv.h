#pragma once

#include <pybind11/pybind11.h>

namespace addback {

void bind_csv(pybind11::module_& module);

}  // namespace addback
