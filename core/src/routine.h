// A routine is what one step of a program runs: a oneDNN primitive or a kernel of our own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace addback {

using Index = std::int64_t;

enum class Presence { kRequired, kOptional, kList };

// Where a tensor is among a step's arguments. For a list, that is its first tensor.
template <class Element, Presence kPresence = Presence::kRequired>
struct Operand {
  int position;

  bool is_present() const { return kPresence != Presence::kOptional || position >= 0; }
};

// Where a number that may change from run to run, such as a learning rate, is among a step's scalars.
struct Scalar {
  Index position;
};

struct Frame {
  void* const* args;  // what the step reads, then what it writes
  void* scratch;
  const double* scalars;

  template <class Element, Presence kPresence>
  Element* operator[](Operand<Element, kPresence> operand) const {
    return operand.is_present() ? static_cast<Element*>(args[operand.position]) : nullptr;
  }
  double operator[](Scalar scalar) const { return scalars[scalar.position]; }
};

// Routines are immutable, so one may run in several threads at once.
struct Routine {
  virtual ~Routine() = default;
  virtual void run(const Frame& frame) const = 0;
  std::size_t scratch_bytes = 0;
  std::size_t table_bytes = 0;  // what it keeps on the heap besides itself: tables, generated code
  bool runs_in_bands = false;   // see ops/native/src/bands.h
  bool wants_bands = false;     // it does so little arithmetic that alone it waits for memory
  Index pieces = 0;  // how many about equal parts its narrowest phase can be shared out in; 0 if not stated
};

using RoutinePtr = std::shared_ptr<Routine>;

template <class... Items>
std::size_t bytes_of(const std::vector<Items>&... tables) {
  return ((tables.capacity() * sizeof(Items)) + ...);
}

}  // namespace addback
