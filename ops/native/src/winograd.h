// What Winograd's convolution and its weight gradient share: the tiles of an image, and their transform.
//
// A dilated kernel is an ordinary one on interleaved images, so there a tile's pixels lie apart. A 3-D
// kernel is a sum of such over its planes.
#pragma once

#include "sweep.h"
#include "winograd_range.h"
#include "winograd_transforms.h"

namespace addback::ISA {

template <class T>
class Winograd : public Routine {
 protected:
  static constexpr int M = T::M, N = T::N, kPositions = N * N;

  struct Place {
    Pixel corner;         // its first output
    Index rows, columns;  // of the outputs that exist
  };
  // One output pixel, for the direct algorithm.
  struct Window {
    Index target;  // its number
    const float* taps[9];
  };

  explicit Winograd(Given& given)
      : sweep_{given}, down_(sweep_.y, M), across_(sweep_.x, M),
        tiles_(sweep_.images * sweep_.z.windows * down_.count * across_.count), zeros_(std::max(sweep_.channels, sweep_.filters)) {
    require(sweep_.groups == 1, "it has no groups");
    for (const Axis* axis : {&sweep_.y, &sweep_.x})
      require(axis->step == T::stride && (T::stride == 1 || axis->has_no_gaps()), "it has no such stride");
    table_bytes = sweep_.table_bytes() + bytes_of(zeros_);
  }

  Place place(Index tile) const {
    const Index line = tile / across_.count, plane = line / down_.count;
    auto count = [](Index left, Index gap) { return left >= M * gap ? M : ceil_div(left, gap); };
    const Index row = down_.first_window(line % down_.count), column = across_.first_window(tile % across_.count);
    return {{plane / sweep_.z.windows, plane % sweep_.z.windows, row, column},
            count(sweep_.y.windows - row, down_.gap), count(sweep_.x.windows - column, across_.gap)};
  }

  // The numbers of a tile's outputs, or -1 for those that do not exist.
  INLINE void find_outputs(const Place& tile, Index (&pixels)[M][M]) const {
    const Index first = sweep_.target_pixel(tile.corner);
    for (int y = 0; y < M; ++y)
      for (int x = 0; x < M; ++x)
        pixels[y][x] = y < tile.rows && x < tile.columns ? first + y * down_.gap * sweep_.x.out_size + x * across_.gap : -1;
  }

  // A tile's inputs under one tap of the first axis. Those in the padding are the zeros.
  INLINE void find_inputs(const float* data, const Place& tile, Index plane, const float* (&pixels)[N][N]) const {
    const Index left = tile.corner.column * T::stride + sweep_.x.taps[0];
    for (int y = 0; y < N; ++y) {
      const Index row = sweep_.source_row(tile.corner, sweep_.z.taps[plane], sweep_.y.taps[0] + y * down_.gap);
      for (Index x = 0, at = left; x < N; ++x, at += across_.gap)
        pixels[y][x] = row >= 0 && sweep_.x.holds(at) ? data + row + at * sweep_.channels : zeros_.data();
    }
  }

  // Transforms a square of pixels. Position p of channel c goes to start_of(c) + p * stride.
  template <int In, void (*Transform)(const Vec (&)[In], Vec (&)[N]), class StartOf, class Observe>
  INLINE void scatter(const float* const (&pixels)[In][In], Range channels, Index stride, StartOf start_of, Observe observe) const {
    for_vectors(channels.begin, channels.end, [&](Index c, auto lanes) INLINE_LAMBDA {
      float* to = start_of(c);
      transform_2d<In, N, Transform>([&](int y, int x) INLINE_LAMBDA { return load(pixels[y][x] + c, lanes); },
                                     [&](int y, int x, Vec value) INLINE_LAMBDA { store(to, value), to += stride, observe(y, x, value); });
    });
  }

  // Transforms some channels of a tile's inputs, and notes whether the algorithm suits them.
  template <class StartOf>
  INLINE void scatter_inputs(const float* const (&pixels)[N][N], const Place& tile, Range channels, Index stride,
                             Evidence& evidence, StartOf start_of) const {
    Peak witnessed;
    scatter<N, T::input>(pixels, channels, stride, start_of, [&](int y, int x, Vec value) INLINE_LAMBDA {
      if (is_witness<N>(y) && is_witness<N>(x)) witnessed.include(value);
    });
    evidence.include<T::stride>(pixels, channels, witnessed.value(), tile.rows, tile.columns);
  }

  // Appends those of a tile, and returns the new end.
  Window* list_windows(const float* data, const Place& tile, Index plane, Window* end) const {
    const float* pixels[N][N];
    Index outputs[M][M];
    find_inputs(data, tile, plane, pixels), find_outputs(tile, outputs);
    for (int y = 0; y < tile.rows; ++y)
      for (int x = 0; x < tile.columns; ++x, ++end) {
        end->target = outputs[y][x];
        for (int tap = 0; tap < 9; ++tap) end->taps[tap] = pixels[y * T::stride + tap / 3][x * T::stride + tap % 3];
      }
    return end;
  }

  const Sweep sweep_;
  const Tiling down_, across_;
  const Index tiles_;
  const std::vector<float> zeros_;
};

struct TileSize : Fields {
  Index NAMED(tile), NAMED(stride);
};

template <template <class> class Kernel>
RoutinePtr with_transforms(Given& given) {
  const TileSize size{given};
  if (size.tile == 2 && size.stride == 1) return std::make_shared<Kernel<Transforms<2, 1>>>(given);
  if (size.tile == 4 && size.stride == 1) return std::make_shared<Kernel<Transforms<4, 1>>>(given);
  require(size.tile == 4 && size.stride == 2, "there is no such tile");
  return std::make_shared<Kernel<Transforms<4, 2>>>(given);
}

}  // namespace addback::ISA
