// A routine is what one step of a program runs: a oneDNN primitive or a kernel of our own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace addback {

using Index = std::int64_t;

struct Frame {
  void* const* args;  // what the step reads, then what it writes
  void* scratch;
  const double* scalars;

  template <class T = float>
  T* at(int position) const {
    return static_cast<T*>(args[position]);
  }
};

// Routines are immutable, so one may run in several threads at once.
struct Routine {
  virtual ~Routine() = default;
  virtual void run(const Frame& frame) const = 0;
  std::size_t scratch_bytes = 0;
  bool runs_in_bands = false;  // see kernels/bands.h
};

using RoutinePtr = std::shared_ptr<Routine>;

// The settings of a native kernel, by name. A single number is a list of one.
struct Settings {
  std::map<std::string, std::vector<double>> values;
  std::vector<RoutinePtr> parts;  // of a kernel that runs others

  double number(const char* name, std::size_t position = 0) const {
    return values.at(name).at(position);
  }
  Index integer(const char* name, std::size_t position = 0) const {
    return static_cast<Index>(number(name, position));
  }
  bool flag(const char* name) const { return number(name) != 0; }
  std::vector<Index> integers(const char* name) const {
    const auto& found = values.at(name);
    return {found.begin(), found.end()};
  }
};

}  // namespace addback
