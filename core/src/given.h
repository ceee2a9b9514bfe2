// What Python gives a native kernel, as the kernel sees it. ops/native/src/fields.h reads it into
// structs; native.cpp implements it, so that no kernel depends on pybind11.
#pragma once

#include <string>

#include "routine.h"

namespace addback {

struct DType {
  bool is_float;
  Index itemsize;
};

// A cursor in the tree of parameters. Each method throws if the value there has another type.
class Given {
 public:
  virtual void enter_field(const char* name) = 0;
  virtual void enter_item(std::size_t index) = 0;
  virtual void leave() = 0;  // throws if a field of what it leaves was not read
  virtual std::size_t length() = 0;
  virtual void read(bool& value) = 0;
  virtual void read(Index& value) = 0;
  virtual void read(double& value) = 0;
  virtual void read(std::string& value) = 0;
  virtual void read(DType& value) = 0;
  virtual void read(RoutinePtr& value) = 0;

  // Appends an operand to the step's arguments and returns its position, or -1 if it is absent.
  virtual int take_operand(const char* name, bool is_written, Presence presence) = 0;

 protected:
  ~Given() = default;
};

// Makes the kernel of this name, or returns null if it knows none.
using MakeKernel = RoutinePtr(const std::string& name, Given& given);

}  // namespace addback
