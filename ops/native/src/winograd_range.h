// Telling the tiles that Winograd's algorithm may compute from those that need the direct one.
//
// Its transforms mix all the pixels of a tile, so rounding errors follow the largest of them, and a
// NaN reaches every output. That is harmless only if each 3x3 window holds a value of similar size.
#pragma once

#include "tile.h"

namespace addback::ISA {

// A tile's largest value may be this many times that of its smallest window. An output's error then
// stays below about 1e-4 of its own inputs' size.
constexpr float kMaxRatio = 256;
constexpr float kMaxValue = 1e28f;  // beyond, the transforms and products might overflow

// The largest absolute value so far. Compared as integers, NaN is above every number.
class Peak {
 public:
  INLINE void include(Vec values) {
    const Mask bits = Mask(values) & 0x7fffffff;
    bits_ = bits > bits_ ? bits : bits_;
  }
  INLINE float value() const {
    std::int32_t most = 0;
    for (int lane = 0; lane < kLanes; ++lane) most = std::max(most, bits_[lane]);
    float found;
    std::memcpy(&found, &most, sizeof found);
    return found;
  }

 private:
  Mask bits_{};
};

INLINE float pixel_peak(const float* pixel, Index channels) {
  Peak peak;
  for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA { peak.include(load(pixel + c, lanes)); });
  return peak.value();
}

// Every pixel of a tile shows in one of the transformed values at these rows and columns.
template <int N>
constexpr bool is_witness(int index) {
  return index < 2 || index == N - 1;
}

// The exact test, on the windows of the `rows` by `columns` outputs that exist.
template <int N>
__attribute__((noinline)) bool windows_are_even(const float* const (&pixels)[N][N], Index channels, Index rows, Index columns) {
  float peaks[N][N], highest = 0;
  for (int y = 0; y < N; ++y)
    for (int x = 0; x < N; ++x) {
      peaks[y][x] = pixel_peak(pixels[y][x], channels);
      if (!(peaks[y][x] < kMaxValue)) return false;
      highest = std::max(highest, peaks[y][x]);
    }
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x) {
      float own = 0;
      for (int tap = 0; tap < 9; ++tap) own = std::max(own, peaks[y + tap / 3][x + tap % 3]);
      // A window of zeros has no size. Empty regions are common, so it is taken for ordinary.
      if (highest > kMaxRatio * (own > 0 ? own : 1)) return false;
    }
  return true;
}

// Most tiles pass a cheaper test: each window holds one of the middle pixels, and `witnessed`, the
// peak of the witnesses, is rarely under a quarter of the tile's largest value.
template <int N>
INLINE bool is_even(const float* const (&pixels)[N][N], Index channels, float witnessed, Index rows, Index columns) {
  constexpr int first = N / 2 - 1, last = N == 4 ? first : first + 1;
  float lowest = kMaxValue / kMaxRatio;
  for (int y = first; y <= last; ++y)
    for (int x = first; x <= last; ++x) lowest = std::min(lowest, pixel_peak(pixels[y][x], channels));
  return witnessed <= kMaxRatio / 4 * lowest || windows_are_even(pixels, channels, rows, columns);
}

// For the weight gradient: whether each tap sums a product of about the tile's largest size.
template <int N, int M>
bool taps_are_even(const float* const (&pixels)[N][N], Index channels, const float* const (&grads)[M][M], Index filters,
                   const float* zeros) {
  float peaks[N][N], highest = 0, highest_grad = 0, own[9] = {};
  for (int y = 0; y < N; ++y)
    for (int x = 0; x < N; ++x) {
      peaks[y][x] = pixels[y][x] == zeros ? 0 : pixel_peak(pixels[y][x], channels);
      highest = std::max(highest, peaks[y][x]);
    }
  for (int y = 0; y < M; ++y)
    for (int x = 0; x < M; ++x) {
      if (grads[y][x] == zeros) continue;
      const float grad = pixel_peak(grads[y][x], filters);
      highest_grad = std::max(highest_grad, grad);
      for (int tap = 0; tap < 9; ++tap) own[tap] = std::max(own[tap], grad * peaks[y + tap / 3][x + tap % 3]);
    }
  return std::all_of(own, own + 9, [&](float size) { return highest * highest_grad <= kMaxRatio * (size > 0 ? size : 1); });
}

}  // namespace addback::ISA
