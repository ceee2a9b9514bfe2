// How a 2-D convolution moves over channels-last images; ops/native/sweep.py works it out.
// A data gradient is a few such sweeps, each of which fills every n-th pixel.
#pragma once

#include "crew.h"

namespace addback::ISA {

// Taps that lie side by side: `length` pixels from (y, x) on, relative to the window.
struct Run {
  Index y, x, length;
  Index offset;  // of (y, x), in elements
};

struct Pixel {
  Index image, row, column;  // of the sweep's grid
};

struct Sweep {
  Index images, channels, height, width;     // the source
  Index filters, out_height, out_width;      // the target
  Index rows, columns, step_y, step_x;       // the grid of windows on the source
  Index out_y, out_x, out_step_y, out_step_x;  // where in the target the grid lies
  std::vector<Run> runs;
  Index taps = 0;
  Range inner_rows{0, rows}, inner_columns{0, columns};  // of the windows that meet no padding

  explicit Sweep(const Settings& s)
      : images(s.integer("source", 0)), channels(s.integer("source", 1)),
        height(s.integer("source", 2)), width(s.integer("source", 3)),
        filters(s.integer("target", 1)), out_height(s.integer("target", 2)), out_width(s.integer("target", 3)),
        rows(s.integer("grid", 0)), columns(s.integer("grid", 1)),
        step_y(s.integer("step", 0)), step_x(s.integer("step", 1)),
        out_y(s.integer("origin", 0)), out_x(s.integer("origin", 1)),
        out_step_y(s.integer("spacing", 0)), out_step_x(s.integer("spacing", 1)) {
    const auto flat = s.integers("runs");
    for (std::size_t i = 0; i < flat.size(); i += 3) {
      const Index y = flat[i], x = flat[i + 1], length = flat[i + 2];
      runs.push_back({y, x, length, source_offset(0, y, x)});
      taps += length;
      narrow(inner_rows, y, height - y - 1, step_y);
      narrow(inner_columns, x, width - x - length, step_x);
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

  INLINE Index target_offset(const Pixel& p) const {
    const Index y = out_y + p.row * out_step_y, x = out_x + p.column * out_step_x;
    return ((p.image * out_height + y) * out_width + x) * filters;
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
