// Between weights in the default layout and the forms that the convolutions work on.
#pragma once

#include "tile.h"

namespace addback::ISA {

struct PackOperands : Fields {
  Input NAMED(weights);
  OptionalInput NAMED(factors);
  Output NAMED(out);
};

// A view of the weights as [tap][depth][column], where each column may have a factor.
// Forward, columns are filters; for the data gradient they are channels, and the taps differ.
struct WeightView : Fields {
  static constexpr Index kBlock = 16;  // rows read at once, so that cache lines are used whole

  Index NAMED(depth), NAMED(depth_stride), NAMED(columns), NAMED(column_stride);
  std::vector<Index> NAMED(taps);  // the offset of each in a filter

  // Copies `rows` of the panel that starts at column `first` to to[tap * tap_stride][row][width].
  void copy(const float* weights, const float* factors, Index first, Range rows, Index width, float* to,
            Index tap_stride) const;

  // Calls body(first column, rows) for blocks that cover panels of `panel` columns, in parallel.
  template <class Body>
  void for_each_block(Index panel, Body body) const {
    const Index blocks = ceil_div(depth, kBlock), panels = ceil_div(columns, panel);
    parallel_for(panels * blocks, depth * columns * taps.size(), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index row = i % blocks * kBlock;
        body(i / blocks * panel, Range{row, std::min(row + kBlock, depth)});
      }
    });
  }
};

struct WeightGradientParameters : Fields {
  Index NAMED(threads);
  bool NAMED(adds);
};

struct WeightGradientOperands : Fields {
  Input NAMED(grad), NAMED(data);
  Output NAMED(out);
};

// Calls body(this crew's part, whether it is the first) for spans of [0, count) that are summed apart,
// which keeps the rounding error of a long sum small. Every thread of the team calls this.
template <class Body>
INLINE void for_spans(Index count, Index block, const Crew& crew, Body body) {
  for_blocks({0, count}, 256 * block * crew.count, [&](Range span) {
    if (span.begin > 0) {
#pragma omp barrier
    }
    body(span.piece(crew.number, crew.count), span.begin == 0);
  });
}

// Sums of a weight gradient as [filter][tap][channel], one set for each crew.
struct Partials {
  Index filters, channels, taps;
  Index tap_stride, filter_stride;

  Index size() const { return skewed(filters * filter_stride); }
  // Adds up `count` sets into [filter][channel][tap]. Every thread of the team calls this.
  void reduce(const float* sums, int count, float* gradient, bool adds) const;
};

}  // namespace addback::ISA
