// Stable sorting and selection, of entries that hold a 32-bit key above a 32-bit position.
#pragma once

#include <utility>

#include "kernel.h"

namespace addback::ISA {

using Entry = std::uint64_t;

INLINE Entry entry_of(std::uint32_t key, Index position) { return Entry{key} << 32 | position; }
INLINE std::uint32_t key_of(Entry entry) { return entry >> 32; }
INLINE Index position_of(Entry entry) { return static_cast<std::uint32_t>(entry); }

// Keys that rise with the values. Both zeros have one key, and NaN has the largest.
INLINE std::uint32_t rising_key(float value) {
  std::uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  const std::uint32_t size = bits & 0x7fffffff, middle = 0x80000000;
  return size > 0x7f800000 ? ~0u : bits == size ? middle + size : middle - size;
}

// Bit i is set if lane i is.
INLINE unsigned lane_bits(Mask mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(__m512i(mask));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(__m256(mask));
#else
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= (mask[lane] & 1u) << lane;
  return bits;
#endif
}

constexpr Index kFewEntries = 192;  // up to here, comparing all pairs beats clearing histograms

// Sorts entries by their keys alone, and returns where they then are: in `entries` or in `spare`.
inline Entry* sorted(Entry* entries, Entry* spare, Index count) {
  if (count <= kFewEntries) {
    std::uint32_t keys[kFewEntries];
    for (Index i = 0; i < count; ++i) keys[i] = key_of(entries[i]);
    std::uint8_t taken[kFewEntries] = {};  // by equal keys, which have one rank
    for (Index i = 0; i < count; ++i) {
      std::uint32_t rank = 0;
      for (Index j = 0; j < count; ++j) rank += keys[j] < keys[i];
      spare[rank + taken[rank]++] = entries[i];
    }
    return spare;
  }
  std::uint32_t starts[4][256] = {};
  for (Index i = 0; i < count; ++i)
    for (int byte = 0; byte < 4; ++byte) ++starts[byte][key_of(entries[i]) >> 8 * byte & 255];
  for (int byte = 0; byte < 4; ++byte) {
    const int shift = 32 + 8 * byte;
    if (starts[byte][entries[0] >> shift & 255] == count) continue;  // all agree in this byte
    std::uint32_t total = 0;
    for (std::uint32_t& start : starts[byte]) total += std::exchange(start, total);
    for (Index i = 0; i < count; ++i) spare[starts[byte][entries[i] >> shift & 255]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

// Moves the `wanted` lowest entries to the front, in the order that they have. Returns the highest of them.
inline Entry keep_lowest(Entry* entries, Entry* spare, Index count, Index wanted) {
  std::copy_n(entries, count, spare);
  std::nth_element(spare, spare + wanted - 1, spare + count);
  const Entry last = spare[wanted - 1];
  Index kept = 0;
  for (Index i = 0; i < count; ++i) entries[kept] = entries[i], kept += entries[i] <= last;
  return last;
}

}  // namespace addback::ISA
