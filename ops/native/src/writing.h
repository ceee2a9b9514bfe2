// Ways to write results: adding to what is there, and going past the cache.
#pragma once

#include "kernel.h"

namespace addback::ISA {

template <class Lanes>
INLINE void store_or_add(float* to, Vec value, Lanes lanes, bool adds) {
  store(to, adds ? load(to, lanes) + value : value, lanes);
}

// An output this large leaves the cache before it is read, so fetching its old lines is wasted.
constexpr Index kStreamedFloats = 8 << 20;

INLINE bool can_stream_to(const float* to) { return reinterpret_cast<std::uintptr_t>(to) % sizeof(Vec) == 0; }

// A store past the cache. The thread calls `end_streams` before anyone reads it.
INLINE void stream(float* to, Vec value) {
#if defined(__AVX512F__)
  _mm512_stream_ps(to, value);
#elif defined(__AVX2__)
  _mm256_stream_ps(to, value);
#else
  store(to, value);
#endif
}

INLINE void end_streams() {
#ifdef __AVX2__
  _mm_sfence();
#endif
}

inline void fill_in_parallel(float* out, Index size, float value) {
  parallel_for(size, size, [=](Index begin, Index end) {
    float *to = out + begin, *const last = out + end;
    if (size >= kStreamedFloats) {
      while (to < last && !can_stream_to(to)) *to++ = value;
      for (; last - to >= kLanes; to += kLanes) stream(to, splat(value));
      end_streams();
    }
    std::fill(to, last, value);
  });
}

}  // namespace addback::ISA
