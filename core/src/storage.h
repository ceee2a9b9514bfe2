// Memory, and the version that tells whether it has changed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <new>
#include <string>
#include <vector>

namespace addback {

struct OutOfMemory : std::bad_alloc {
  explicit OutOfMemory(std::size_t nbytes, const std::string& purpose = "")
      : message("out of memory: cannot allocate " + std::to_string(nbytes) + " bytes" + purpose) {}
  const char* what() const noexcept override { return message.c_str(); }
  std::string message;
};

class Sparse;
class Watch;

// A clock that ticks after each forward of a user's own, and so orders writes against those.
inline std::atomic<std::uint64_t> current_moment{1};
// While this thread runs a user's backward, the moment of its forward. Else 0.
inline thread_local std::uint64_t guarded_moment = 0;

struct Storage {
  const std::uint64_t made_at = current_moment;
  std::atomic<std::uint64_t> written_at{0};  // but for the writes of a user's backward
  std::atomic<std::uint64_t> version{0};
  std::atomic<int> loans{0};  // while others hold the memory, the version says nothing
  std::atomic<std::uint64_t> past_loans{0};
  std::list<Watch*> watches;
  void* allocation = nullptr;
  std::function<void()> release;  // for memory that is not ours
  int context = 0;                // which one its arrays report: see core/context.py
  std::vector<std::shared_ptr<Sparse>> sparse_tensors;

  // A sparse tensor takes one byte of a storage, whose offset says which entries are its own.
  const std::shared_ptr<Sparse>& sparse(std::size_t offset);

  void note_write() {
    ++version;
    if (!guarded_moment) written_at.store(current_moment, std::memory_order_relaxed);
  }
  bool is_stale() const { return made_at < guarded_moment && guarded_moment <= written_at; }

  ~Storage();
};

// Some bytes of a storage.
struct Region {
  std::shared_ptr<Storage> storage;
  char* data = nullptr;
  std::size_t nbytes = 0;

  bool overlaps(const Region& other) const {
    return nbytes && other.nbytes && data < other.data + other.nbytes && other.data < data + nbytes;
  }
};

Region allocate(std::size_t nbytes);

}  // namespace addback
