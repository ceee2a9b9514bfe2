#include "storage.h"

#include <sys/mman.h>

#include <cstdlib>

namespace addback {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kHugePage = 2 << 20;

char* round_up(void* pointer, std::size_t unit) {
  return reinterpret_cast<char*>((reinterpret_cast<std::uintptr_t>(pointer) + unit - 1) & -unit);
}

}  // namespace

Storage::~Storage() {
  std::free(allocation);
  if (release) release();
}

Region allocate(std::size_t nbytes) {
  auto storage = std::make_shared<Storage>();
#ifdef __SANITIZE_ADDRESS__
  // No slack, so that the sanitizer sees an overrun of a single element.
  if (posix_memalign(&storage->allocation, kAlignment, nbytes)) throw OutOfMemory(nbytes);
#else
  // Aligned by hand: glibc does not reuse freed aligned blocks well, and its heap grows.
  storage->allocation = std::malloc(nbytes + kAlignment);
  if (!storage->allocation) throw OutOfMemory(nbytes);
#endif
  char* data = round_up(storage->allocation, kAlignment);
#ifdef MADV_HUGEPAGE
  if (nbytes >= 2 * kHugePage) {
    char* first = round_up(data, kHugePage);
    madvise(first, (data + nbytes - first) & -kHugePage, MADV_HUGEPAGE);
  }
#endif
  return {std::move(storage), data, nbytes};
}

}  // namespace addback
