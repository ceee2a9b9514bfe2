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
  const bool is_huge = nbytes >= 2 * kHugePage;
  const std::size_t alignment = is_huge ? kHugePage : kAlignment;
#ifdef __SANITIZE_ADDRESS__
  // No slack, so that the sanitizer sees an overrun of a single element.
  if (posix_memalign(&storage->allocation, alignment, nbytes)) throw OutOfMemory(nbytes);
#else
  // Aligned by hand: glibc does not reuse freed aligned blocks well, and its heap grows.
  storage->allocation = std::malloc(nbytes + alignment);
  if (!storage->allocation) throw OutOfMemory(nbytes);
#endif
  char* data = round_up(storage->allocation, alignment);
#ifdef MADV_HUGEPAGE
  if (is_huge) madvise(data, nbytes & -kHugePage, MADV_HUGEPAGE);
#endif
  return {std::move(storage), data, nbytes};
}

}  // namespace addback
