// A program is a flat list of steps over numbered slots of memory; replaying decides nothing.
#pragma once

#include <vector>

#include "array.h"
#include "routine.h"

namespace addback {

struct Span {
  std::size_t slot;
  std::size_t offset, nbytes;
  bool is_sparse;  // a step then gets its entries, and not its byte
};

// How a Python step sees one of its arguments.
struct ViewSpec {
  py::dtype dtype;
  std::vector<py::ssize_t> shape;
  bool writable;
};

struct Step {
  RoutinePtr routine;   // or
  py::object callback;  // called as callback(scalars, *views)
  std::vector<ViewSpec> views;
  std::vector<Span> args;
  Span scratch;
  std::vector<double> scalars;
  std::string culprit;  // how errors name it
};

struct Replay {
  const std::vector<double>* scalars = nullptr;  // in place of every step's own
  std::vector<double>* seconds = nullptr;        // receives each step's time
  bool interruptible = false;
};

struct Program {
  std::vector<Step> steps;
  std::vector<std::size_t> slot_bytes;  // what each slot must hold
  std::size_t arenas;                   // how many of the last slots are arenas
  std::vector<std::size_t> written;     // the slots whose version a run raises
  int threads;
  bool is_brief;  // letting go of the GIL would cost more than the work
  bool has_routines = false;

  // With the GIL held.
  void run(const std::vector<const Region*>& slots, Replay options) const;
  // With or without it.
  void replay(const std::vector<const Region*>& slots, Replay options) const;
};

std::vector<Region> regions_of(const py::sequence& arrays);
std::vector<const Region*> pointers_to(const std::vector<Region>& regions);

void bind_program(py::module_& module);

}  // namespace addback
