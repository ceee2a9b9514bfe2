// Copying a matrix so that its rows become columns.
#pragma once

#include <utility>

#include "kernel.h"

namespace addback::ISA {

// Exchanges the odd runs of kRun lanes in `a` with the even runs in `b`.
template <int kRun, int... kLane>
INLINE void exchange_runs(Vec& a, Vec& b, std::integer_sequence<int, kLane...>) {
#ifdef __clang__
  const Vec even = __builtin_shufflevector(a, b, (kLane & kRun ? kLane - kRun + kLanes : kLane)...);
  b = __builtin_shufflevector(a, b, (kLane & kRun ? kLane + kLanes : kLane + kRun)...);
#else
  const Vec even = __builtin_shuffle(a, b, Mask{(kLane & kRun ? kLane - kRun + kLanes : kLane)...});
  b = __builtin_shuffle(a, b, Mask{(kLane & kRun ? kLane + kLanes : kLane + kRun)...});
#endif
  a = even;
}

template <int kRun = kLanes / 2>
INLINE void transpose_square(Vec (&rows)[kLanes]) {
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i)
    if (!(i & kRun)) exchange_runs<kRun>(rows[i], rows[i + kRun], std::make_integer_sequence<int, kLanes>());
  if constexpr (kRun > 1) transpose_square<kRun / 2>(rows);
}

// With a constant number of channels, the compiler finds the shuffles.
template <int kCount>
inline bool copy_few_channels(const float* __restrict from, Index from_pitch, Index rows, Index columns, float* __restrict to, Index to_pitch) {
  if (rows == kCount && to_pitch == kCount) {
    for (Index j = 0; j < columns; ++j)
      for (int i = 0; i < kCount; ++i) to[j * kCount + i] = from[i * from_pitch + j];
    return true;
  }
  if (columns != kCount || from_pitch != kCount) return false;
  for (int j = 0; j < kCount; ++j)
    for (Index i = 0; i < rows; ++i) to[j * to_pitch + i] = from[i * kCount + j];
  return true;
}

// to[j * to_pitch + i] = from[i * from_pitch + j], for i below `rows` and j below `columns`.
inline void copy_transposed(const float* from, Index from_pitch, Index rows, Index columns, float* to, Index to_pitch) {
  if (copy_few_channels<3>(from, from_pitch, rows, columns, to, to_pitch)) return;
  if (copy_few_channels<2>(from, from_pitch, rows, columns, to, to_pitch)) return;
  const Index whole_rows = rows / kLanes * kLanes, whole_columns = columns / kLanes * kLanes;
  for (Index i = 0; i < whole_rows; i += kLanes)
    for (Index j = 0; j < whole_columns; j += kLanes) {
      Vec square[kLanes];
#pragma GCC unroll 16
      for (int k = 0; k < kLanes; ++k) square[k] = load(from + (i + k) * from_pitch + j);
      transpose_square(square);
#pragma GCC unroll 16
      for (int k = 0; k < kLanes; ++k) store(to + (j + k) * to_pitch + i, square[k]);
    }
  for (Index i = whole_rows; i < rows; ++i)
    for (Index j = 0; j < whole_columns; ++j) to[j * to_pitch + i] = from[i * from_pitch + j];
  for (Index j = whole_columns; j < columns; ++j)
    for (Index i = 0; i < rows; ++i) to[j * to_pitch + i] = from[i * from_pitch + j];
}

}  // namespace addback::ISA
