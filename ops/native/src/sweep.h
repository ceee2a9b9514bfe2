// How a convolution moves over channels-last images; ops/convolution_parts/sweep.py works it out.
// There are always three axes, of which the first may have size 1. A data gradient is a few such
// sweeps, each of which fills every n-th pixel.
#pragma once

#include "crew.h"

namespace addback::ISA {

// Window i reads source[i * step + tap] for each tap, and writes target[origin + i * spacing].
struct Axis : Fields {
  Index NAMED(size), NAMED(out_size), NAMED(windows), NAMED(step), NAMED(origin), NAMED(spacing);
  std::vector<Index> NAMED(taps);  // rising

  bool holds(Index position) const { return position >= 0 && position < size; }
  Index tap_count() const { return taps.size(); }
  bool has_no_gaps() const { return taps.back() - taps.front() + 1 == tap_count(); }

  // The windows for which all the offsets from `first` to `last` are in the image.
  Range windows_within(Index first, Index last) const {
    const Index end = last >= size ? 0 : std::min(windows, (size - 1 - last) / step + 1);
    return {std::min(ceil_div(std::max<Index>(-first, 0), step), end), end};
  }
};

// Winograd's tiles along an axis. Under dilation a tile takes every `gap`-th window, and `gap` tiles are interleaved.
struct Tiling {
  Index gap, span, count;

  Tiling(const Axis& axis, Index tile) {
    require(axis.tap_count() == 3 && axis.taps[2] - axis.taps[1] == axis.taps[1] - axis.taps[0] && axis.spacing == 1, "it needs three even taps");
    gap = axis.taps[1] - axis.taps[0], span = tile * gap;
    count = axis.windows / span * gap + std::min(axis.windows % span, gap);
  }
  Index first_window(Index tile) const { return gap == 1 ? tile * span : tile / gap * span + tile % gap; }
};

// Taps that lie side by side: `length` pixels from (z, y, x) on, relative to the window.
struct Run {
  Index z, y, x, length;
  Range inner;  // the columns of the grid where no part of it is beside the image
};

struct Pixel {
  Index image, plane, row, column;  // of the sweep's grid
};

struct Sweep : Fields {
  Index NAMED(images), NAMED(groups);
  Index NAMED(channels), NAMED(filters);  // of the source and of the target, in all groups
  Axis NAMED(z), NAMED(y), NAMED(x);

  Index taps() const { return z.tap_count() * y.tap_count() * x.tap_count(); }
  Index rows() const { return images * z.windows * y.windows; }
  Index pixels() const { return rows() * x.windows; }
  std::size_t table_bytes() const { return bytes_of(z.taps, y.taps, x.taps); }

  // In the order of the packed weights. Without `joins`, each tap is a run.
  std::vector<Run> runs(bool joins) const {
    const Index length = joins && x.has_no_gaps() ? x.tap_count() : 1;
    std::vector<Run> found;
    for (const Index at_z : z.taps)
      for (const Index at_y : y.taps)
        for (Index i = 0; i < x.tap_count(); i += length)
          found.push_back({at_z, at_y, x.taps[i], length, x.windows_within(x.taps[i], x.taps[i] + length - 1)});
    return found;
  }

  Pixel pixel(Index index) const {
    const Index row = index / x.windows, plane = row / y.windows;
    return {plane / z.windows, plane % z.windows, row % y.windows, index % x.windows};
  }

  // Calls body(first pixel, how many came before, count) for each part of `pixels` that is in one row.
  template <class Body>
  INLINE void for_rows(Range pixels, Body body) const {
    Pixel p = pixel(pixels.begin);
    for (Index done = 0; done < pixels.size();) {
      const Index count = std::min(pixels.size() - done, x.windows - p.column);
      body(p, done, count);
      done += count, p.column = 0;
      if (++p.row == y.windows) p.row = 0, ++p.plane;
      if (p.plane == z.windows) p.plane = 0, ++p.image;
    }
  }

  // The offset of the source's row that these taps of a window read, or -1 in the padding.
  INLINE Index source_row(const Pixel& p, Index tap_z, Index tap_y) const {
    const Index plane = p.plane * z.step + tap_z, row = p.row * y.step + tap_y;
    if (!z.holds(plane) || !y.holds(row)) return -1;
    return ((p.image * z.size + plane) * y.size + row) * x.size * channels;
  }

  INLINE Index target_pixel(const Pixel& p) const {
    const Index plane = p.image * z.out_size + z.origin + p.plane * z.spacing;
    return (plane * y.out_size + y.origin + p.row * y.spacing) * x.out_size + x.origin + p.column * x.spacing;
  }
};

}  // namespace addback::ISA
