// How a 2-D convolution moves over channels-last images; ops/native/sweep.py works it out.
// A data gradient is a few such sweeps, each of which fills every n-th pixel.
#pragma once

#include "crew.h"

namespace addback::ISA {

// Taps that lie side by side: `length` pixels from (y, x) on, relative to the window.
struct Run : Fields {
  Index NAMED(y), NAMED(x), NAMED(length);
  Index offset = 0;  // of (y, x), in elements
};

struct Pixel {
  Index image, row, column;  // of the sweep's grid
};

struct Sweep : Fields {
  Index NAMED(images), NAMED(channels), NAMED(height), NAMED(width);       // the source
  Index NAMED(filters), NAMED(out_height), NAMED(out_width);               // the target
  Index NAMED(rows), NAMED(columns), NAMED(step_y), NAMED(step_x);         // the grid of windows on the source
  Index NAMED(out_y), NAMED(out_x), NAMED(out_step_y), NAMED(out_step_x);  // where in the target the grid lies
  std::vector<Run> NAMED(runs);
  Index taps = 0;
  Range inner_rows{0, rows}, inner_columns{0, columns};  // of the windows that meet no padding

  explicit Sweep(Given& given) : Fields(given) {
    for (Run& run : runs) {
      run.offset = source_offset(0, run.y, run.x);
      taps += run.length;
      narrow(inner_rows, run.y, height - run.y - 1, step_y);
      narrow(inner_columns, run.x, width - run.x - run.length, step_x);
    }
  }

  // Keeps the windows i for which -offset <= i * step <= room.
  static void narrow(Range& range, Index offset, Index room, Index step) {
    range.begin = std::max(range.begin, ceil_div(std::max<Index>(-offset, 0), step));
    range.end = std::min(range.end, room < 0 ? 0 : room / step + 1);
    if (range.size() <= 0) range = {0, 0};
  }

  Index pixels() const { return images * rows * columns; }
  Pixel pixel(Index index) const { return {index / columns / rows, index / columns % rows, index % columns}; }

  INLINE void advance(Pixel& p) const {
    if (++p.column < columns) return;
    p.column = 0;
    if (++p.row < rows) return;
    p.row = 0;
    ++p.image;
  }

  INLINE Index source_offset(Index image, Index y, Index x) const {
    return ((image * height + y) * width + x) * channels;
  }

  INLINE Index target_pixel(const Pixel& p) const {
    const Index y = out_y + p.row * out_step_y, x = out_x + p.column * out_step_x;
    return (p.image * out_height + y) * out_width + x;
  }

  // The elements under one run of a window: in the source, or in `spare` if some are padding.
  INLINE const float* read(const float* source, const Pixel& p, const Run& run, float* spare) const {
    const Index y = p.row * step_y + run.y, x = p.column * step_x + run.x;
    const bool row_exists = y >= 0 && y < height;
    if (row_exists && x >= 0 && x + run.length <= width) return source + source_offset(p.image, y, x);
    std::fill_n(spare, run.length * channels, 0.f);
    const Index first = std::max<Index>(x, 0), last = std::min(x + run.length, width);
    if (row_exists && first < last)
      std::copy_n(source + source_offset(p.image, y, first), (last - first) * channels,
                  spare + (first - x) * channels);
    return spare;
  }
};

}  // namespace addback::ISA
