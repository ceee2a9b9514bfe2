// A weighted sum of the pixels of a channels-last image, whose weights are a row's times a column's.
#pragma once

#include "crew.h"

namespace addback::ISA {

// The pixels along one axis that a sum reads. No share is 0, which would make NaN of an infinity.
struct Taps {
  const Index* pixels;
  const float* shares;
  Index count;
};

// Calls put(channel, sum, lanes) for each vector of `part` of the channels.
template <class Put>
INLINE void weighted_sum(const float* image, Index width, Index channels, Range part, Taps rows, Taps columns, Put put) {
  const auto gather = [&](auto count, Index c, auto lanes) INLINE_LAMBDA {
    Vec sums[count()] = {};
    for (Index i = 0; i < rows.count; ++i) {
      const float* row = image + rows.pixels[i] * width * channels + c;
      Vec along[count()] = {};
      for (Index j = 0; j < columns.count; ++j)
        for (int v = 0; v < count(); ++v) along[v] += columns.shares[j] * load(row + columns.pixels[j] * channels + v * kLanes, lanes);
      for (int v = 0; v < count(); ++v) sums[v] += rows.shares[i] * along[v];
    }
    for (int v = 0; v < count(); ++v) put(c + v * kLanes, sums[v], lanes);
  };
  Index c = part.begin;
  for (; c + 4 * kLanes <= part.end; c += 4 * kLanes) gather(std::integral_constant<int, 4>(), c, Whole{});
  for_vectors(c, part.end, [&](Index at, auto lanes) INLINE_LAMBDA { gather(std::integral_constant<int, 1>(), at, lanes); });
}

}  // namespace addback::ISA
