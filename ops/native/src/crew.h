// Threads work either each on its own blocks, or all together on one block after another.
#pragma once

#include "kernel.h"

namespace addback::ISA {

struct Range {
  Index begin, end;

  Index size() const { return end - begin; }
  bool holds(Index i) const { return i >= begin && i < end; }
  // Piece `index` of `count`, which differ in size by at most one.
  Range piece(Index index, Index count) const {
    return {begin + size() * index / count, begin + size() * (index + 1) / count};
  }
};

// The threads that share a block and its scratch memory.
struct Crew {
  int member, size;  // this thread, among those of its crew
  int number, count;  // this crew, among all

  Range share(Index total) const { return Range{0, total}.piece(member, size); }
  void sync() const {
    if (size > 1) {
#pragma omp barrier
    }
  }
};

// All the threads of the parallel region, as one crew.
INLINE Crew whole_team() { return {omp_get_thread_num(), omp_get_num_threads(), 0, 1}; }

// Calls body(crew) in each thread. OpenMP may grant fewer than `threads`.
template <class Body>
void in_crews(int threads, bool together, Body body) {
#pragma omp parallel num_threads(threads) if (threads > 1)
  {
    const int thread = omp_get_thread_num(), granted = omp_get_num_threads();
    body(together ? Crew{thread, granted, 0, 1} : Crew{0, 1, thread, granted});
  }
}

// Calls body(block) for even blocks of at most `limit` that cover `range`.
template <class Body>
INLINE void for_blocks(Range range, Index limit, Body body) {
  const Index count = ceil_div(range.size(), limit);
  if (count == 0) return;
  const Index base = range.size() / count, longer = range.size() % count;
  for (Index i = 0, begin = range.begin; i < count; ++i) {
    const Index end = begin + base + (i < longer);
    body(Range{begin, end});
    begin = end;
  }
}

constexpr Index kLine = 16;  // floats in a cache line
constexpr Index kCachedFloats = 48 << 10;  // what stays in any second-level cache beside streams

// The memory need not exist.
INLINE void prefetch(const float* from, Index count) {
  for (Index i = 0; i < count; i += kLine) __builtin_prefetch(from + i);
}

// For a loop that streams through memory: one core's hardware alone asks for too few lines at once.
INLINE void fetch_later(const float* now) { __builtin_prefetch(now + 48 * kLine, 0, 2); }

// An odd number of cache lines, so that streams this far apart fall into different cache sets.
constexpr Index skewed(Index floats) { return (ceil_div(floats, kLine) | 1) * kLine; }

}  // namespace addback::ISA
