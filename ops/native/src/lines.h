// Reductions along the middle axis of memory shaped (outer, size, inner), as exact at any length.
#pragma once

#include "crew.h"

namespace addback::ISA {

constexpr Index kRun = 64;  // the most terms that one float32 accumulator takes

// combine() of all the lanes, in every lane.
template <class Combine>
INLINE Vec across_lanes(Vec x, Combine combine) {
#pragma GCC unroll 4
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    Vec other;
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes; ++lane) other[lane] = x[lane ^ distance];
    x = combine(x, other);
  }
  return x;
}

INLINE float sum_of(Vec x) { return across_lanes(x, [](Vec a, Vec b) INLINE_LAMBDA { return a + b; })[0]; }

// Vectors that lie `step` apart. A term is a function of (offset, lanes), and is called once for each.
template <class Lanes>
struct Column {
  Index first, size, step;
  Lanes lanes;

  template <class Body>
  INLINE void each(Body body) const {
    for (Index i = 0; i < size; ++i) body(first + i * step, lanes);
  }

  template <class Term, class Combine>
  INLINE Vec fold(Range part, Vec neutral, Term term, Combine combine) const {
    Vec a = neutral, b = neutral, c = neutral, d = neutral;
    Index left = part.size(), at = first + part.begin * step;
    for (; left >= 4; left -= 4, at += 4 * step) {
      a = combine(a, term(at, lanes));
      b = combine(b, term(at + step, lanes));
      c = combine(c, term(at + 2 * step, lanes));
      d = combine(d, term(at + 3 * step, lanes));
    }
    for (; left > 0; --left, at += step) a = combine(a, term(at, lanes));
    return combine(combine(a, b), combine(c, d));
  }

  static INLINE Vec larger(Vec a, Vec b) { return b > a ? b : a; }

  // It skips NaN.
  template <class Term>
  INLINE Vec largest(Term term) const {
    return fold({0, size}, splat(-kInfinity), term, [](Vec a, Vec b) INLINE_LAMBDA { return larger(a, b); });
  }

  // float32 within runs, float64 across them.
  template <class Term>
  INLINE Vec sum(Term term) const {
    double totals[kLanes] = {};
    for (Index begin = 0;; begin += 4 * kRun) {
      const Range part{begin, std::min(begin + 4 * kRun, size)};
      Vec run = fold(part, Vec{}, term, [](Vec a, Vec b) INLINE_LAMBDA { return a + b; });
      if (size <= 4 * kRun) return run;
      for (int lane = 0; lane < kLanes; ++lane) totals[lane] += run[lane];
      if (part.end < size) continue;
      for (int lane = 0; lane < kLanes; ++lane) run[lane] = totals[lane];
      return run;
    }
  }
};

// Adjacent values, with the methods of a Column. Each gives its result in every lane.
struct Row {
  Index first, size;

  template <class Body>
  INLINE void each(Body body) const { for_vectors(first, first + size, body); }

  template <class Term>
  INLINE Vec largest(Term term) const {
    const auto larger = [](Vec a, Vec b) INLINE_LAMBDA { return Column<Whole>::larger(a, b); };
    const Vec most = vectors().largest(term);
    return across_lanes(larger(most, rest(term, -kInfinity)), larger);
  }

  template <class Term>
  INLINE Vec sum(Term term) const {
    const Vec most = vectors().sum(term);
    return across_lanes(most + rest(term, 0), [](Vec a, Vec b) INLINE_LAMBDA { return a + b; });
  }

 private:
  INLINE Column<Whole> vectors() const { return {first, size / kLanes, kLanes, {}}; }

  template <class Term>
  INLINE Vec rest(Term term, float neutral) const {
    const int count = size % kLanes;
    if (count == 0) return splat(neutral);
    Mask numbers;
    for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
    return numbers < count ? term(first + size - count, Part{count}) : splat(neutral);
  }
};

struct Lines : Fields {
  Index NAMED(outer), NAMED(size), NAMED(inner);

  // Calls body(line) with a Row if `inner` is 1, and else with Columns of adjacent lines.
  template <class Body>
  void in_parallel(Body body) const {
    const Index groups = ceil_div(inner, kLanes);
    parallel_for(outer * groups, 4 * outer * size * inner, [&](Index begin, Index end) {
      const Body own = body;  // what is shared would be loaded again after every store
      for (Index i = begin; i < end; ++i) {
        if (inner == 1) {
          own(Row{i * size, size});
          continue;
        }
        const Index lane = i % groups * kLanes, first = i / groups * size * inner + lane;
        if (lane + kLanes <= inner) own(Column<Whole>{first, size, inner, {}});
        else own(Column<Part>{first, size, inner, {static_cast<int>(inner - lane)}});
      }
    });
  }
};

}  // namespace addback::ISA
