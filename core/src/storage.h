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

namespace addback {

struct OutOfMemory : std::bad_alloc {
  explicit OutOfMemory(std::size_t nbytes, const std::string& purpose = "")
      : message("out of memory: cannot allocate " + std::to_string(nbytes) + " bytes" + purpose) {}
  const char* what() const noexcept override { return message.c_str(); }
  std::string message;
};

class Watch;

struct Storage {
  std::atomic<std::uint64_t> version{0};
  std::atomic<int> loans{0};  // while others hold the memory, the version says nothing
  std::atomic<std::uint64_t> past_loans{0};
  std::list<Watch*> watches;
  void* allocation = nullptr;
  std::function<void()> release;  // for memory that is not ours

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
