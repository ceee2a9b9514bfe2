// How threads share a convolution, whose result is rows of pixels or tiles by panels of filters.
//
// Each thread has a rectangle. That is cut into blocks of rows, and each block into passes over some
// panels, so that a thread which is done can take over pieces from a slower one.
#pragma once

#include "pieces.h"
#include "tile.h"

namespace addback::ISA {

class Grid {
 public:
  struct Piece {
    Range rows, panels;
    Index next_panel;   // that follows them in their rectangle
    bool has_new_rows;  // and not those of this thread's last piece
  };

  // Finds the rectangles for which cost(rows, panels, whether others have the same rows) is least.
  template <class Cost>
  Grid(Index rows, Index panels, Index threads, Cost cost) : rows_(rows), panels_(panels) {
    double least = kInfinity;
    for (Index across = 1; across <= std::min(panels, threads); ++across) {
      const Index down = std::min(threads / across, ceil_div(rows, 4));
      const double found = cost(ceil_div(rows, down), ceil_div(panels, across), across > 1);
      if (found < least) least = found, down_ = down, across_ = across;
    }
  }

  Index rectangles() const { return down_ * across_; }
  Index rectangle_rows() const { return ceil_div(rows_, down_); }

  // A block has at most `most_rows`, and a multiple of `unit` unless it is the last. If that gives too
  // few pieces, passes are made first, and then smaller blocks, down to `least_rows`.
  void cut(Index unit, Index least_rows, Index most_rows, bool makes_passes) {
    const Index wanted = rectangles() > 1 ? kPieces : 1, units = ceil_div(rectangle_rows(), unit);
    unit_ = unit, blocks_ = ceil_div(units, most_rows / unit);
    if (makes_passes) passes_ = std::clamp<Index>(panels_ / across_ * kPanel / kPassFilters, 1, ceil_div(wanted, blocks_));
    blocks_ = std::max(blocks_, std::min(ceil_div(wanted, passes_), units / ceil_div(least_rows, unit)));
  }

  // Calls work(thread, piece) for every piece.
  template <class Work>
  void share(Work work) const {
    share_pieces(rectangles(), rectangles() * blocks_ * passes_, [&](int thread, auto each) {
      Index latest_row = -1;
      each(one_by_one([&](Index number) {
        const Index pass = number % passes_, block = number / passes_ % blocks_, rectangle = number / passes_ / blocks_;
        const Range all_rows = Range{0, rows_}.piece(rectangle / across_, down_), all_panels = Range{0, panels_}.piece(rectangle % across_, across_);
        const Range units = Range{0, ceil_div(all_rows.size(), unit_)}.piece(block, blocks_), panels = all_panels.piece(pass, passes_);
        const Range rows{all_rows.begin + units.begin * unit_, std::min(all_rows.begin + units.end * unit_, all_rows.end)};
        if (rows.size() <= 0) return;
        work(thread, Piece{rows, panels, panels.end < all_panels.end ? panels.end : all_panels.begin, rows.begin != latest_row});
        latest_row = rows.begin;
      }));
    });
  }

 private:
  static constexpr Index kPieces = 8;        // of a rectangle; more would gain little
  static constexpr Index kPassFilters = 64;  // that repay fetching a block's rows again

  Index rows_, panels_, down_ = 1, across_ = 1;
  Index unit_ = 1, blocks_ = 1, passes_ = 1;
};

}  // namespace addback::ISA
