// The parts of a blocked matrix product, for every kernel that is built on one.
//
// A block of the right factor is packed in panels (see tile.h) and stays in the second-level cache,
// while the rows of the left factor pass over it a tile at a time.
#pragma once

#include "tile.h"

namespace addback::ISA {

constexpr Index kMaxDepth = kLanes == 16 ? 512 : 768;  // of a block

// How many columns of this depth make a block. Two blocks leave a quarter of the cache for the rest.
Index block_columns(Index depth);

struct Matrix {
  const float* data;
  Index down, across;  // the distances to the next row and to the next column

  Matrix from(Index row, Index column) const { return {data + row * down + column * across, down, across}; }
  Matrix transposed() const { return {data, across, down}; }
};

// A stack of matrices as Python describes it. The stack has two axes, such as batch and head.
struct Stack : Fields {
  Index NAMED(outer), NAMED(inner), NAMED(down), NAMED(across);  // distances

  Index offset(Index number, Index inner_count) const { return number / inner_count * outer + number % inner_count * inner; }
  Matrix at(const float* data, Index number, Index inner_count) const { return {data + offset(number, inner_count), down, across}; }
};

// Walks over the memory of the next block while this one is multiplied.
class Lookahead {
 public:
  Lookahead() = default;
  // Over `runs` stretches of `length` floats, `pitch` apart, within about `calls` of `advance`.
  Lookahead(const float* first, Index runs, Index length, Index pitch, Index calls)
      : run_(first), runs_(runs), length_(length + kLine - 1), pitch_(pitch),
        lines_(std::min<Index>(ceil_div(runs * ceil_div(length_, kLine), std::max<Index>(calls, 1)), 8)) {}

  INLINE void advance() {
    for (Index line = 0; line < lines_ && runs_; ++line) {
      __builtin_prefetch(run_ + done_, 0, 2);
      if ((done_ += kLine) >= length_) done_ = 0, run_ += pitch_, --runs_;
    }
  }

  static constexpr Index kDepthOfCall = 16;  // a tile advances once for so many rows of a panel
  static Index calls(Index rows, Index depth, Index columns) {
    return ceil_div(rows, kRows) * ceil_div(columns, kPanel) * (depth / kDepthOfCall);
  }

 private:
  const float* run_ = nullptr;
  Index runs_ = 0, length_ = 0, pitch_ = 0, lines_ = 0, done_ = 0;
};

// out = scale * product + bias + residual, plus its old value if `adds`. `residual` may be `out`.
struct Target {
  float* out;
  Index pitch;  // of `out` and of `residual`
  bool adds = false;
  float scale = 1;
  const float *bias = nullptr, *residual = nullptr;

  Target from(Index row, Index column) const {
    const Index at = row * pitch + column;
    return {out + at, pitch, adds, scale, bias ? bias + column : nullptr, residual ? residual + at : nullptr};
  }
  // For the blocks of depth after the first.
  Target continued() const { return {out, pitch, true, scale}; }
};

constexpr Index packed_floats(Index depth, Index columns) { return depth * round_up(columns, kLanes); }

// Into panels that follow one another, so that the one of column c starts at to[c * depth].
void pack_panels(Matrix right, Index depth, Index columns, float* to);

// Into rows that lie `pitch` apart.
void pack_rows(Matrix left, Index rows, Index depth, float* to, Index pitch);

// The product of `rows` of `left`, which lie `pitch` apart, and what `pack_panels` made.
void multiply_block(const float* left, Index pitch, Index rows, const float* panels, Index depth, Index columns,
                    const Target& target, Lookahead& ahead);

}  // namespace addback::ISA
