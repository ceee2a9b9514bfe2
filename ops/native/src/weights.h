// Between weights in the default layout and the forms that the convolutions work on.
#pragma once

#include "tile.h"
#include "transpose.h"

namespace addback::ISA {

struct PackOperands : Fields {
  Input NAMED(weights);
  OptionalInput NAMED(factors);
  Output NAMED(out);
};

// A view of each group's weights as [tap][depth][column], where each column may have a factor.
// Forward, columns are filters; for the data gradient they are channels, and the taps differ.
struct WeightView : Fields {
  static constexpr Index kBlock = 16;  // rows read at once, so that cache lines are used whole

  Index NAMED(groups), NAMED(depth), NAMED(depth_stride), NAMED(columns), NAMED(column_stride);
  std::vector<Index> NAMED(slots);  // for each weight of a kernel, which tap it is, or -1

  Index taps() const { return slots.size() - std::count(slots.begin(), slots.end(), -1); }

  // Calls put(tap, row, column - first, vector) for `rows` of `width` columns. Absent columns are zero.
  template <class Put>
  INLINE void read(const float* weights, const float* factors, Index group, Index first, Index width, Range rows, Put put) const {
    const Index kernel = slots.size(), across = column_stride, down = depth_stride;
    const Index* const slot = slots.data();
    weights += group * depth * columns * kernel;
    for (Index column = 0; column < width; column += kLanes) {
      const Part present{static_cast<int>(std::min<Index>(kLanes, columns - first - column))};
      const Vec factor = factors ? load(factors + group * columns + first + column, present) : splat(1);
      const float* from = weights + (first + column) * across;
      if (across == 1) {
        for (Index row = rows.begin; row < rows.end; ++row) put(0, row, column, load(from + row * down, present) * factor);
        continue;
      }
      // What lies side by side for one column: the kernels of all the rows, or that of one.
      const Index joined = down == kernel ? rows.size() : 1;
      for (Index row = rows.begin, weight = 0; row < rows.end;) {
        const float* start = from + row * down;
        for_vectors(0, joined * kernel, [&](Index i, auto lanes) INLINE_LAMBDA {
          Vec square[kLanes];
          UNROLL for (int c = 0; c < kLanes; ++c) square[c] = c < present.count ? load(start + c * across + i, lanes) : Vec{};
          transpose_square(square);
          for (int lane = 0; lane < lanes.count; ++lane) {
            if (slot[weight] >= 0) put(slot[weight], row, column, square[lane] * factor);
            if (++weight == kernel) weight = 0, ++row;
          }
        });
      }
    }
  }

  // Calls body(group, first column, width, rows) for blocks that cover panels of `panel` columns, in parallel.
  template <class Body>
  void for_each_block(Index panel, Body body) const {
    const Index blocks = ceil_div(depth, kBlock), panels = ceil_div(columns, panel);
    const bool by_rows = depth_stride > column_stride;  // so that the weights are read in their order
    parallel_for(groups * panels * blocks, groups * depth * columns * slots.size(), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index row = (by_rows ? i / panels % blocks : i % blocks) * kBlock;
        const Index first = (by_rows ? i % panels : i / blocks % panels) * panel;
        body(i / blocks / panels, first, std::min(panel, round_up(columns - first, kLanes)), Range{row, std::min(row + kBlock, depth)});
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
// which keeps the rounding error of a long sum small. Every thread of `team` calls this.
template <class Body>
INLINE void for_spans(Index count, Index block, const Crew& crew, const Crew& team, Body body) {
  for_blocks({0, count}, 256 * block * crew.count, [&](Range span) {
    body(span.piece(crew.number, crew.count), span.begin == 0);
    team.sync();
  });
}

// Sums of a weight gradient as [filter][tap][channel], one set for each crew.
struct Partials {
  Index filters, channels, taps;
  Index tap_stride, filter_stride;
  Index kernel;  // how many weights join a channel to a filter, of which these taps are neighbours

  Index size() const { return skewed(filters * filter_stride); }
  // Adds up `count` sets into [filter][channel][kernel]. Every thread of `team` calls this.
  void reduce(const Crew& team, const float* sums, int count, float* gradient, bool adds) const;
};

}  // namespace addback::ISA
