// Vectors of int8 codes: widening, narrowing and multiplying them.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernel.h"

namespace addback::ISA {

// As in core/types.py.
enum class Code : Index { kFloat32 = 0, kUint8 = 3, kInt32 = 4, kInt8 = 5 };

using Byte = std::uint8_t;
// Sums are unsigned, so that they may wrap on the way to a result that fits.
using Sums = std::uint32_t __attribute__((vector_size(4 * kLanes)));
using Words = std::int16_t __attribute__((vector_size(4 * kLanes)));
using Bytes = Byte __attribute__((vector_size(4 * kLanes)));

template <class V>
INLINE V load_as(const void* from, Index bytes = sizeof(V)) {
  V value{};
  std::memcpy(&value, from, bytes);
  return value;
}

INLINE Vec to_floats(Sums sums) { return __builtin_convertvector(Mask(sums), Vec); }

// Four bytes, in every lane.
INLINE Sums splat_word(const void* from) { return load_as<std::uint32_t>(from) + Sums{}; }

#if defined(__AVX512BW__)
template <bool kSigned>
INLINE Sums widen(const Byte* from, Whole = {}) {
  const auto bytes = load_as<__m128i>(from);
  return Sums(kSigned ? _mm512_maskz_cvtepi8_epi32(-1, bytes) : _mm512_maskz_cvtepu8_epi32(-1, bytes));
}
template <bool kSigned>
INLINE Words widen_to_words(const Byte* from) {
  const auto bytes = load_as<__m256i>(from);
  return Words(kSigned ? _mm512_cvtepi8_epi16(bytes) : _mm512_cvtepu8_epi16(bytes));
}
INLINE Sums nearest(Vec x) { return Sums(_mm512_maskz_cvtps_epi32(-1, x)); }
INLINE void store_bytes(Byte* to, Sums codes, Whole = {}) { _mm512_mask_cvtepi32_storeu_epi8(to, -1, __m512i(codes)); }
INLINE Sums dot_words(Sums a, Sums b) { return Sums(_mm512_madd_epi16(__m512i(a), __m512i(b))); }
INLINE Sums dot_byte_pairs(Sums data, Sums weights) { return Sums(_mm512_maddubs_epi16(__m512i(data), __m512i(weights))); }
#elif defined(__AVX2__) && !defined(__AVX512F__)
template <bool kSigned>
INLINE Sums widen(const Byte* from, Whole = {}) {
  const __m128i bytes = _mm_loadu_si64(from);
  return Sums(kSigned ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
}
template <bool kSigned>
INLINE Words widen_to_words(const Byte* from) {
  const auto bytes = load_as<__m128i>(from);
  return Words(kSigned ? _mm256_cvtepi8_epi16(bytes) : _mm256_cvtepu8_epi16(bytes));
}
INLINE Sums nearest(Vec x) { return Sums(_mm256_cvtps_epi32(x)); }
// The low byte of each 16 bits of `words`, whose halves hold runs of four in turns.
INLINE __m128i low_bytes(__m256i words) {
  const __m256i spread = _mm256_shuffle_epi8(words, _mm256_setr_epi32(0x06040200, -1, 0x0e0c0a08, -1, -1, 0x06040200, -1, 0x0e0c0a08));
  return _mm256_castsi256_si128(spread) | _mm256_extracti128_si256(spread, 1);
}
INLINE void store_bytes(Byte* to, Sums codes, Whole = {}) { _mm_storeu_si64(to, low_bytes(_mm256_packs_epi32(__m256i(codes), __m256i(codes)))); }
INLINE void store_bytes(Byte* to, Sums first, Sums second) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), low_bytes(_mm256_packs_epi32(__m256i(first), __m256i(second))));
}
INLINE Sums dot_words(Sums a, Sums b) { return Sums(_mm256_madd_epi16(__m256i(a), __m256i(b))); }
INLINE Sums dot_byte_pairs(Sums data, Sums weights) { return Sums(_mm256_maddubs_epi16(__m256i(data), __m256i(weights))); }
#else
// What each function does, lane by lane.
template <bool kSigned>
INLINE Sums widen(const Byte* from, Whole = {}) {
  Sums codes;
  for (int i = 0; i < kLanes; ++i) codes[i] = kSigned ? std::int8_t(from[i]) : int(from[i]);
  return codes;
}
template <bool kSigned>
INLINE Words widen_to_words(const Byte* from) {
  Words codes;
  for (int i = 0; i < 2 * kLanes; ++i) codes[i] = kSigned ? std::int8_t(from[i]) : int(from[i]);
  return codes;
}
INLINE Sums nearest(Vec x) {
  const Vec whole = x < 0 ? splat(-0x1p23f) : splat(0x1p23f);  // beside this, no fraction survives
  return Sums(__builtin_convertvector(x * x < 0x1p46f ? (x + whole) - whole : x, Mask));
}
INLINE void store_bytes(Byte* to, Sums codes, Whole = {}) {
  for (int i = 0; i < kLanes; ++i) to[i] = codes[i];
}
INLINE Sums dot_words(Sums a, Sums b) {
  const auto low = [](Sums x) { return Mask(x << 16) >> 16; };
  return Sums(low(a) * low(b)) + Sums((Mask(a) >> 16) * (Mask(b) >> 16));
}
INLINE Sums dot_byte_pairs(Sums data, Sums weights) {
  const Words low = Words(data) & 255, high = Words(data >> 8) & 255;
  return Sums(low * (Words(weights << 8) >> 8) + high * (Words(weights) >> 8));
}
#endif

#if !defined(__AVX2__) || defined(__AVX512F__)
INLINE void store_bytes(Byte* to, Sums first, Sums second) { store_bytes(to, first), store_bytes(to + kLanes, second); }
#endif

#ifdef __AVX512BW__
template <bool kSigned>
INLINE Sums widen(const Byte* from, Part part) {
  const __m128i bytes = _mm_maskz_loadu_epi8((1u << part.count) - 1, from);
  return widen<kSigned>(reinterpret_cast<const Byte*>(&bytes));
}
INLINE void store_bytes(Byte* to, Sums codes, Part part) { _mm512_mask_cvtepi32_storeu_epi8(to, (1u << part.count) - 1, __m512i(codes)); }
#else
template <bool kSigned>
INLINE Sums widen(const Byte* from, Part part) {
  Byte whole[kLanes] = {};
  for (int i = 0; i < part.count; ++i) whole[i] = from[i];
  return widen<kSigned>(whole);
}
INLINE void store_bytes(Byte* to, Sums codes, Part part) {
  for (int i = 0; i < part.count; ++i) to[i] = codes[i];
}
#endif

// Calls body(std::true_type or std::false_type).
template <class Body>
INLINE void with_flag(bool flag, Body body) {
  flag ? body(std::true_type{}) : body(std::false_type{});
}

}  // namespace addback::ISA
