// The register block of a matrix product, on which every dense convolution here is built.
//
// The right factor is packed in panels: kPanel columns wide, row after row. The last panel is only
// as wide as it must be, in whole vectors, and padded with zeros.
#pragma once

#include "crew.h"

#define UNROLL _Pragma("GCC unroll 36")

namespace addback::ISA {

constexpr int kRows = 6;
constexpr int kVectors = kLanes == 16 ? 4 : 2;  // AVX-512 has twice the registers
constexpr int kPanel = kVectors * kLanes;
constexpr int kGroup = 3 * kLanes;  // columns of a transposed left factor that are stored together

constexpr Index panel_width(Index columns, Index first) {
  return std::min<Index>(kPanel, round_up(columns - first, kLanes));
}

// Walks the memory that will be needed next, a little for each row of a panel.
struct Prefetch {
  static constexpr Index kLineBytes = kLine * sizeof(float), kStreams = 4;

  const char* at;
  Index step;
  Index apart = 0;  // if not 0, kStreams walk at once, so many bytes apart

  // Over `rows` of `width` floats, while each of so many `tiles` advances once for each row.
  // Too few tiles for one stream to touch every line need the memory's whole speed, which several reach.
  static Prefetch over(const float* first, Index rows, Index width, Index tiles) {
    const char* at = reinterpret_cast<const char*>(first);
    const Index bytes = width * sizeof(float);
    if (kPanel <= kLine || bytes <= tiles * kLineBytes) return {at, ceil_div(bytes, tiles)};
    return {at, ceil_div(bytes, kStreams * tiles), rows * bytes / kStreams};
  }

  INLINE void advance() {
    __builtin_prefetch(at, 0, 2);
    if (kPanel > kLine && apart) {
      UNROLL for (int stream = 1; stream < kStreams; ++stream) __builtin_prefetch(at + stream * apart, 0, 2);
    }
    at += step;
  }
};
struct NoPrefetch {
  INLINE void advance() {}
};

template <int R, int V>
struct Tile {
  static constexpr int rows = R, vectors = V;
  Vec sums[R][V];

  INLINE Tile() {
    each([&](int, int, Vec& sum) INLINE_LAMBDA { sum = Vec{}; });
  }

  template <class Visit>
  INLINE void each(Visit visit) {
    UNROLL for (int r = 0; r < R; ++r) UNROLL for (int v = 0; v < V; ++v) visit(r, v, sums[r][v]);
  }

  // Adds the product of the rows a[0..R) with `depth` rows of a panel.
  template <class Ahead>
  INLINE void add_rows(const float* const* a, const float* panel, Index depth, Ahead& ahead) {
    const float* row[R];
    UNROLL for (int r = 0; r < R; ++r) row[r] = a[r];
    Ahead walker = ahead;
    _Pragma("GCC unroll 2") for (Index k = 0; k < depth; ++k, panel += V * kLanes) {
      walker.advance();
      step(panel, [&](int r) INLINE_LAMBDA { return row[r][k]; });
    }
    ahead = walker;
  }

  // The same for a left factor that is stored transposed, in a group.
  INLINE void add_columns(const float* a, const float* panel, Index depth, Prefetch& ahead) {
    Prefetch walker = ahead;
    _Pragma("GCC unroll 2") for (Index k = 0; k < depth; ++k, a += kGroup, panel += V * kLanes) {
      walker.advance();
      step(panel, [&](int r) INLINE_LAMBDA { return a[r]; });
    }
    ahead = walker;
  }

  INLINE void store_to(float* to, Index stride, bool adds = false) {
    if (adds) each([&](int r, int v, Vec& sum) INLINE_LAMBDA { sum += load(to + r * stride + v * kLanes); });
    each([&](int r, int v, Vec& sum) INLINE_LAMBDA { store(to + r * stride + v * kLanes, sum); });
  }

 private:
  template <class Left>
  INLINE void step(const float* panel, Left left) {
    Vec right[V];
    UNROLL for (int v = 0; v < V; ++v) right[v] = load(panel + v * kLanes);
    UNROLL for (int r = 0; r < R; ++r) {
      const Vec x = splat(left(r));
      UNROLL for (int v = 0; v < V; ++v) sums[r][v] += x * right[v];
    }
  }
};

template <class T>
struct TypeOf {
  using type = T;
};

// Calls body(TypeOf<Tile<rows, V>>).
template <int V = kVectors, int R = kRows, class Body>
INLINE void with_rows(Index rows, Body body) {
  if constexpr (R > 1)
    if (rows < R) return with_rows<V, R - 1>(rows, body);
  body(TypeOf<Tile<R, V>>{});
}

// Calls body(TypeOf<Tile<rows, width / kLanes>>).
template <int V = kVectors, class Body>
INLINE void with_tile(Index rows, Index width, Body body) {
  if constexpr (V > 1)
    if (width < V * kLanes) return with_tile<V - 1>(rows, width, body);
  with_rows<V>(rows, body);
}

// Calls body(TypeOf<Tile<kRows, width / kLanes>>).
template <int V = kVectors, class Body>
INLINE void with_width(Index width, Body body) {
  if constexpr (V > 1)
    if (width < V * kLanes) return with_width<V - 1>(width, body);
  body(TypeOf<Tile<kRows, V>>{});
}

// out[rows][width] = or += the transpose of one group, `depth` by `rows`, times one panel.
void multiply_group(const float* group, Index rows, const float* panel, Index width, Index depth,
                    float* out, Index stride, bool adds, Prefetch& ahead);

}  // namespace addback::ISA
