// The register block of a product of codes. ops/native/integer_weights.py describes its columns.
#pragma once

#include "codes.h"
#include "grid.h"

namespace addback::ISA {

constexpr Index kHeader = 2;  // vectors at the start of a column

// Left to itself, the compiler regroups these additions and runs out of registers.
INLINE Sums added(Sums sums, Sums term) {
#ifdef __AVX2__
  asm volatile("vpaddd %1, %0, %0" : "+v"(sums) : "v"(term));
  return sums;
#else
  return sums + term;
#endif
}

// VNNI multiplies and adds in one instruction, in 32 bits. In assembly, it needs no build of its own.
#if defined(__AVX512F__)
#define VNNI(instruction, sums, a, b) asm volatile(instruction " %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b))
#elif defined(__AVX2__) && ASSEMBLES_AVX2_VNNI
#define VNNI(instruction, sums, a, b) asm volatile("%{vex%} " instruction " %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b))
#endif

#ifdef VNNI
constexpr bool kKnowsVnni = true;
INLINE Sums add_vnni_bytes(Sums sums, Sums data, Sums weights) {
  VNNI("vpdpbusd", sums, data, weights);
  return sums;
}
INLINE Sums add_vnni_words(Sums sums, Sums a, Sums b) {
  VNNI("vpdpwssd", sums, a, b);
  return sums;
}
#else
constexpr bool kKnowsVnni = false;
Sums add_vnni_bytes(Sums, Sums, Sums), add_vnni_words(Sums, Sums, Sums);  // for branches that are discarded
#endif

// Walks the columns of a panel that will be needed next, once in so many `passes` over this one.
INLINE Prefetch walk(const Sums* panel, Index passes) {
  return {reinterpret_cast<const char*>(panel), ceil_div(kVectors * sizeof(Sums), passes)};
}

// Adds the products of R rows with V columns, which lie `column` vectors apart, four bytes at a step.
// add(sums, data, weights) returns the new sums.
template <int R, int V, class Add>
INLINE void add_products(Sums (&total)[R][V], const Byte* const* rows, const Sums* weights, Index column, Index steps,
                         Prefetch& ahead, Add add) {
  const Byte* row[R];
  Sums sums[R][V];
  UNROLL for (int r = 0; r < R; ++r) {
    row[r] = rows[r];
    UNROLL for (int v = 0; v < V; ++v) sums[r][v] = total[r][v];
  }
  auto step = [&](Index k) INLINE_LAMBDA {
    Sums right[V];
    UNROLL for (int v = 0; v < V; ++v) right[v] = load_as<Sums>(weights + v * column + k);
    UNROLL for (int r = 0; r < R; ++r) {
      const Sums left = splat_word(row[r] + 4 * k);
      UNROLL for (int v = 0; v < V; ++v) sums[r][v] = add(sums[r][v], left, right[v]);
    }
  };
  const char* next = ahead.at;
  Index k = 0;
  _Pragma("GCC unroll 1") for (; k + kVectors <= steps; k += kVectors, next += ahead.step)
    UNROLL for (int v = 0; v < kVectors; ++v) __builtin_prefetch(next + v * column * sizeof(Sums), 0, 2), step(k + v);
  _Pragma("GCC unroll 1") for (; k < steps; ++k) step(k);
  ahead.at = next;
  UNROLL for (int r = 0; r < R; ++r) UNROLL for (int v = 0; v < V; ++v) total[r][v] = sums[r][v];
}

// Calls body(R, V) with the two as types, for a tile of at most kMost rows.
template <int kMost, class Body>
INLINE void with_shape(Index rows, Index vectors, Body body) {
  auto with_height = [&](auto width) INLINE_LAMBDA {
    using Width = typename decltype(width)::type;
    with_rows<Width::vectors, kMost>(rows, [&](auto tile) INLINE_LAMBDA {
      using T = typename decltype(tile)::type;
      body(std::integral_constant<int, T::rows>{}, std::integral_constant<int, T::vectors>{});
    });
  };
  with_width(vectors * kLanes, with_height);
}

// `per_row` is what a thread spends on each of its rows, whichever its panels, in the products of one panel.
inline Grid share_out(Index rows, Index panels, Index threads, double per_row) {
  constexpr double kFetch = 6;  // of a panel, in rows
  return Grid(rows, panels, threads, [=](double height, double width, bool shares_rows) {
    return width * (height + kFetch) + shares_rows * height * per_row;
  });
}

}  // namespace addback::ISA
