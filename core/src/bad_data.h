// How a routine refuses the values of an input.
#pragma once

#include <stdexcept>

namespace addback {

// Thrown before anything is written. Python gets an MXNetError that names the operator and the node.
struct BadData : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An IndexError too, as in MXNet.
struct BadIndex : BadData {
  using BadData::BadData;
};

}  // namespace addback
