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
  return index < 2 || index == N - 1 || (N == 9 && index >= 4);
}

// The exact test, on the windows of the `rows` by `columns` outputs that exist.
template <int Stride, int N>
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
      for (int tap = 0; tap < 9; ++tap) own = std::max(own, peaks[y * Stride + tap / 3][x * Stride + tap % 3]);
      // A window of zeros has no size. Empty regions are common, so it is taken for ordinary.
      if (highest > kMaxRatio * (own > 0 ? own : 1)) return false;
    }
  return true;
}

// Most tiles pass a cheaper test, for which parts of their channels can be examined apart.
class Evidence {
 public:
  // `witnessed`, the peak of the witnesses, is rarely under a quarter of the tile's largest value.
  template <int Stride, int N>
  INLINE void include(const float* const (&pixels)[N][N], Range channels, float witnessed, Index rows, Index columns) {
    // Along an axis, each window holds the last pixel of the first window or the first of the last.
    auto anchors = [](Index count) {
      const Index last = (count - 1) * Stride;
      return last <= 2 ? Range{std::max<Index>(last, 1), std::max<Index>(last, 1)} : Range{2, last};
    };
    const Range down = anchors(rows), across = anchors(columns);
    float lowest = kMaxValue / kMaxRatio;
    for (Index y = down.begin; y <= down.end; y += std::max<Index>(down.size(), 1))
      for (Index x = across.begin; x <= across.end; x += std::max<Index>(across.size(), 1))
        lowest = std::min(lowest, pixel_peak(pixels[y][x] + channels.begin, channels.size()));
    include({witnessed, lowest});
  }
  INLINE void include(const Evidence& other) {
    highest_ = other.highest_ > highest_ || other.highest_ != other.highest_ ? other.highest_ : highest_;
    lowest_ = std::max(lowest_, other.lowest_);
  }
  bool suffices() const { return highest_ <= kMaxRatio / 4 * lowest_; }

  Evidence(float highest = 0, float lowest = 0) : highest_(highest), lowest_(lowest) {}

 private:
  float highest_, lowest_;  // no window's peak is below `lowest_`
};

// For the weight gradient: whether each tap sums a product of about the tile's largest size.
template <int Stride, int N, int M>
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
      for (int tap = 0; tap < 9; ++tap) own[tap] = std::max(own[tap], grad * peaks[y * Stride + tap / 3][x * Stride + tap % 3]);
    }
  return std::all_of(own, own + 9, [&](float size) { return highest * highest_grad <= kMaxRatio * (size > 0 ? size : 1); });
}

}  // namespace addback::ISA
