#include "program.h"

#include <pybind11/stl.h>

#include <chrono>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "bad_data.h"
#include "derived.h"
#include "gil.h"
#include "sparse.h"
#include "threads.h"

namespace addback {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kSignalInterval = std::chrono::milliseconds(50);

void call_back(const Step& step, const std::vector<const Region*>& slots,
                 const std::vector<double>& scalars) {
  const WithGil gil;
  py::tuple arguments(step.args.size() + 1);
  arguments[0] = py::cast(scalars);
  for (std::size_t i = 0; i < step.args.size(); ++i) {
    const auto& [dtype, shape, writable] = step.views[i];
    const Span& span = step.args[i];
    const Region& slot = *slots[span.slot];
    arguments[i + 1] = span.is_sparse ? py::cast(slot.storage->sparse(span.offset)) : py::object(numpy_view(slot, span.offset, dtype, shape, writable));
  }
  call_python(step.callback, arguments);
}

void call_native(const Step& step, const std::vector<const Region*>& slots,
                 const std::vector<double>& scalars, [[maybe_unused]] std::size_t arenas) {
  thread_local std::vector<void*> pointers;
  pointers.clear();
  for (const Span& span : step.args) {
    const Region& slot = *slots[span.slot];
    pointers.push_back(span.is_sparse ? static_cast<void*>(slot.storage->sparse(span.offset).get()) : slot.data + span.offset);
  }
  char* scratch = slots[step.scratch.slot]->data + step.scratch.offset;
#ifdef __SANITIZE_ADDRESS__
  // An arena is one allocation, so all of it that is not this step's is put out of bounds.
  struct Poisoned {
    std::vector<const Region*> regions;
    ~Poisoned() {
      for (const Region* arena : regions) ASAN_UNPOISON_MEMORY_REGION(arena->data, arena->nbytes);
    }
  } const poisoned{{slots.end() - arenas, slots.end()}};
  for (const Region* arena : poisoned.regions) ASAN_POISON_MEMORY_REGION(arena->data, arena->nbytes);
  ASAN_UNPOISON_MEMORY_REGION(scratch, step.scratch.nbytes);
  for (std::size_t i = 0; i < pointers.size(); ++i) ASAN_UNPOISON_MEMORY_REGION(pointers[i], step.args[i].nbytes);
#endif
  try {
    step.routine->run({pointers.data(), scratch, scalars.data()});
  } catch (const BadIndex& error) {
    throw BadIndex(step.culprit + ": " + error.what());
  } catch (const BadData& error) {
    throw BadData(step.culprit + ": " + error.what());
  }
}

using SpanArgs = std::tuple<std::size_t, std::size_t, std::size_t, bool>;
using ViewArgs = std::tuple<py::dtype, std::vector<py::ssize_t>, bool>;
using StepArgs = std::tuple<py::object, std::vector<SpanArgs>, SpanArgs, std::vector<double>,
                            std::vector<ViewArgs>, std::string>;

Program make_program(const std::vector<StepArgs>& steps, std::vector<std::size_t> slot_bytes,
                     std::size_t arenas, std::vector<std::size_t> written, int threads, bool is_brief) {
  Program program{{}, std::move(slot_bytes), arenas, std::move(written), threads, is_brief};
  auto checked = [&](const SpanArgs& span) -> Span {
    const auto [slot, offset, nbytes, is_sparse] = span;
    if (offset + nbytes > program.slot_bytes.at(slot)) throw py::value_error("a step reaches past its slot");
    return {slot, offset, nbytes, is_sparse};
  };
  for (const auto& [action, spans, scratch, scalars, views, culprit] : steps) {
    Step step{nullptr, {}, {}, {}, checked(scratch), scalars, culprit};
    if (py::isinstance<Routine>(action))
      step.routine = action.cast<RoutinePtr>();
    else
      step.callback = action;
    program.has_routines |= bool(step.routine);
    for (const SpanArgs& span : spans) step.args.push_back(checked(span));
    for (const auto& [dtype, shape, writable] : views) step.views.push_back({dtype, shape, writable});
    program.steps.push_back(std::move(step));
  }
  return program;
}

}  // namespace

std::vector<Region> regions_of(const py::sequence& arrays) {
  std::vector<Region> regions;
  for (py::handle array : arrays) regions.push_back(as_array(array.ptr())->region);
  return regions;
}

std::vector<const Region*> pointers_to(const std::vector<Region>& regions) {
  std::vector<const Region*> slots;
  for (const Region& region : regions) slots.push_back(&region);
  return slots;
}

void Program::run(const std::vector<const Region*>& slots, Replay options) const {
  if (slots.size() != slot_bytes.size()) throw py::value_error("wrong number of arrays for a program");
  for (std::size_t i = 0; i < slots.size(); ++i)
    if (slots[i]->nbytes < slot_bytes[i]) throw py::value_error("an array is too small for its slot");
  if (is_brief) return replay(slots, options);
  if (has_routines) start_team(threads);
  const WithoutGil released;
  replay(slots, options);
}

void Program::replay(const std::vector<const Region*>& slots, Replay options) const {
  // Afterwards, and also after a failure: whoever read in between must see a new version.
  struct RaiseVersions {
    const Program& program;
    const std::vector<const Region*>& slots;
    ~RaiseVersions() {
      for (std::size_t slot : program.written) slots[slot]->storage->note_write();
    }
  } raise_versions{*this, slots};
  const ThreadCount thread_count(threads);
  const bool watch = options.seconds || options.interruptible;
  auto previous = watch ? Clock::now() : Clock::time_point(), checked = previous;
  for (const Step& step : steps) {
    const auto& scalars = options.scalars && !options.scalars->empty() ? *options.scalars : step.scalars;
    step.routine ? call_native(step, slots, scalars, arenas) : call_back(step, slots, scalars);
    if (!watch) continue;
    const auto now = Clock::now();
    if (options.seconds) options.seconds->push_back(std::chrono::duration<double>(now - previous).count());
    previous = now;
    if (options.interruptible && now - checked > kSignalInterval) {
      checked = now;
      const WithGil gil;
      if (PyErr_CheckSignals()) throw py::error_already_set();
    }
  }
}

void bind_program(py::module_& module) {
  py::class_<Routine, RoutinePtr>(module, "Routine")
      .def_readonly("scratch_bytes", &Routine::scratch_bytes)
      .def_readonly("table_bytes", &Routine::table_bytes)
      .def_readonly("pieces", &Routine::pieces)
      .def_readonly("wants_bands", &Routine::wants_bands)
      .def_readonly("runs_in_bands", &Routine::runs_in_bands);
  py::class_<Program, std::shared_ptr<Program>>(module, "Program")
      .def(py::init(&make_program))
      .def("run", [](const Program& program, const py::sequence& arrays, bool interruptible) {
        program.run(pointers_to(regions_of(arrays)), {nullptr, nullptr, interruptible});
      })
      .def("time", [](const Program& program, const py::sequence& arrays) {
        std::vector<double> seconds;
        program.run(pointers_to(regions_of(arrays)), {nullptr, &seconds, false});
        return seconds;
      });
  bind_derived(module);
}

}  // namespace addback
