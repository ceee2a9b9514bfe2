// Arrays that are computed from others, such as packed weights, and again when one of those changes.
#include "derived.h"

#include <unistd.h>

#include <mutex>

#include "gil.h"
#include "program.h"
#include "threads.h"

namespace addback {
namespace {

// Held by a process, so that a child which was forked while another thread held it finds it free.
class ProcessLock {
 public:
  void lock() {
    for (const pid_t self = getpid(); holder_.exchange(self) == self;) usleep(100);
  }
  void unlock() { holder_ = 0; }

 private:
  std::atomic<pid_t> holder_{0};
};

class Derived {
 public:
  Derived(std::shared_ptr<Program> program, const py::sequence& sources, py::object result)
      : result(std::move(result)), program_(std::move(program)), sources_(regions_of(sources)) {}

  // With the GIL held. It is let go for a rebuild, which may wait for a thread that needs it.
  void refresh() {
    if (stamp() == seen_) return;
    auto slots = pointers_to(sources_);
    slots.push_back(&as_array(result.ptr())->region);
    start_team(program_->threads);
    const WithoutGil released;
    const std::lock_guard<ProcessLock> lock(mutex_);
    // Read before the rebuild, so that a write during it causes another.
    const std::uint64_t now = stamp();
    if (now == seen_) return;
    const Region arena = allocate(program_->slot_bytes.back());
    slots.push_back(&arena);
    program_->replay(slots, {});
    seen_ = now == kOnLoan ? kNever : now;
  }

  bool is_stale() const { return stamp() != seen_; }

  const py::object result;

 private:
  static constexpr std::uint64_t kNever = -1, kOnLoan = -2;

  // The counts only rise, so their sum changes whenever one does.
  std::uint64_t stamp() const {
    std::uint64_t sum = 0;
    for (const Region& source : sources_) {
      if (source.storage->loans) return kOnLoan;
      sum += source.storage->version + source.storage->past_loans;
    }
    return sum;
  }

  std::shared_ptr<Program> program_;
  std::vector<Region> sources_;
  std::atomic<std::uint64_t> seen_{kNever};
  ProcessLock mutex_;
};

}  // namespace

void bind_derived(py::module_& module) {
  py::class_<Derived>(module, "Derived").def(py::init<std::shared_ptr<Program>, const py::sequence&, py::object>())
      .def_property_readonly("is_stale", &Derived::is_stale);
  module.def("refreshed", [](const py::list& all) {
    py::list results;
    for (py::handle each : all) {
      Derived& derived = each.cast<Derived&>();
      derived.refresh();
      results.append(derived.result);
    }
    return results;
  });
}

}  // namespace addback
