// What every kernel uses: vectors of the widest size that ISA has, and loops over threads.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <limits>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "fields.h"

#define INLINE inline __attribute__((always_inline))
#define INLINE_LAMBDA __attribute__((always_inline))

namespace addback::ISA {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

constexpr float kInfinity = std::numeric_limits<float>::infinity();

using Vec = float __attribute__((vector_size(4 * kLanes)));
using Mask = std::int32_t __attribute__((vector_size(4 * kLanes)));
using UnalignedVec = float __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));

INLINE Vec splat(float value) { return value - Vec{}; }  // unlike an addition, this keeps -0

// How many lanes an access touches: all of them, or the first `count`.
struct Whole {
  static constexpr int count = kLanes;
};
struct Part {
  int count;
};

INLINE Vec load(const float* from, Whole = {}) { return *reinterpret_cast<const UnalignedVec*>(from); }
INLINE void store(float* to, Vec value, Whole = {}) { *reinterpret_cast<UnalignedVec*>(to) = value; }

#if defined(__AVX512F__)
INLINE Vec load(const float* from, Part part) { return _mm512_maskz_loadu_ps((1u << part.count) - 1, from); }
INLINE void store(float* to, Vec value, Part part) { _mm512_mask_storeu_ps(to, (1u << part.count) - 1, value); }
#elif defined(__AVX2__)
INLINE __m256i lane_mask(Part part) { return __m256i(Mask{0, 1, 2, 3, 4, 5, 6, 7} < part.count); }
INLINE Vec load(const float* from, Part part) { return _mm256_maskload_ps(from, lane_mask(part)); }
INLINE void store(float* to, Vec value, Part part) { _mm256_maskstore_ps(to, lane_mask(part), value); }
#else
INLINE Vec load(const float* from, Part part) {
  Vec value{};
  for (int i = 0; i < part.count; ++i) value[i] = from[i];
  return value;
}
INLINE void store(float* to, Vec value, Part part) {
  for (int i = 0; i < part.count; ++i) to[i] = value[i];
}
#endif

// Calls body(position, lanes) for each vector of [begin, end).
template <class Body>
INLINE void for_vectors(Index begin, Index end, Body body) {
  Index i = begin;
  for (; i + kLanes <= end; i += kLanes) body(i, Whole{});
  if (i < end) body(i, Part{static_cast<int>(end - i)});
}

// Comparisons are false for NaN, so NaN passes through. The instructions do the same, without the
// blends that GCC makes.
#if defined(__AVX512F__)
INLINE Vec at_least(Vec x, Vec low) { return _mm512_maskz_max_ps(-1, low, x); }
INLINE Vec at_most(Vec x, Vec high) { return _mm512_maskz_min_ps(-1, high, x); }
#elif defined(__AVX2__)
INLINE Vec at_least(Vec x, Vec low) { return _mm256_max_ps(low, x); }
INLINE Vec at_most(Vec x, Vec high) { return _mm256_min_ps(high, x); }
#else
INLINE Vec at_least(Vec x, Vec low) { return low > x ? low : x; }
INLINE Vec at_most(Vec x, Vec high) { return high < x ? high : x; }
#endif
INLINE Vec clamp(Vec x, Vec low, Vec high) { return at_most(at_least(x, low), high); }

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index unit) { return ceil_div(a, unit) * unit; }

// Waking the other threads costs about as much as touching this many elements.
constexpr Index kParallelWork = 1 << 15;

// Calls body(begin, end) on one share of [0, count) in each thread.
template <class Body>
void parallel_for(Index count, Index work, Body body) {
  if (work < kParallelWork || count < 2 || omp_get_max_threads() == 1) return body(Index{0}, count);
#pragma omp parallel
  {
    const Index thread = omp_get_thread_num(), threads = omp_get_num_threads();
    body(count * thread / threads, count * (thread + 1) / threads);
  }
}

}  // namespace addback::ISA
