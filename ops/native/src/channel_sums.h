// The base of kernels that sum over the rows of memory shaped (rows, channels).
#pragma once

#include "crew.h"

namespace addback::ISA {

struct ChannelParameters : Fields {
  Index NAMED(rows), NAMED(channels), NAMED(threads);
};

// Sums over rows, for each channel: float32 within a chunk of rows, float64 across chunks.
class ChannelSums : public Routine {
 protected:
  static constexpr int kFloats = 8, kDoubles = 2;  // arrays of one value for each channel, in each thread

  explicit ChannelSums(const ChannelParameters& p)
      : rows_(p.rows), channels_(p.channels), stride_(skewed(channels_)),
        threads_(rows_ * channels_ < kParallelWork ? 1 : std::min(p.threads, rows_)),
        chunk_(std::clamp<Index>(8192 / channels_, 32, 256)) {
    scratch_bytes = threads_ * thread_bytes();
  }

  Index thread_bytes() const { return stride_ * (kFloats * sizeof(float) + kDoubles * sizeof(double)); }
  double* doubles(const Frame& frame, int thread, int which) const {
    return reinterpret_cast<double*>(static_cast<char*>(frame.scratch) + thread * thread_bytes()) + which * stride_;
  }
  float* floats(const Frame& frame, int thread, int which) const {
    return reinterpret_cast<float*>(doubles(frame, thread, kDoubles)) + which * stride_;
  }
  Range rows_of(const Crew& crew, int number) const { return Range{0, rows_}.piece(number, crew.count); }

  // Calls body(count, offset of the first row, channel, lanes) for a few rows at a time.
  template <class Body>
  INLINE void for_rows(Range rows, Body body) const {
    const Index channels = channels_;
    Index row = rows.begin;
    auto take = [&](auto count) INLINE_LAMBDA {
      for (; row + count <= rows.end; row += count)
        for_vectors(0, channels, [&](Index c, auto lanes) INLINE_LAMBDA {
          body(count, row * channels + c, c, lanes);
        });
    };
    take(std::integral_constant<int, 4>());
    take(std::integral_constant<int, 1>());
  }

  // sums[c] = the sum over `rows` of term(offset, c, lanes).
  template <class Term>
  INLINE void sum_rows(Range rows, float* sums, Term term) const {
    const Index channels = channels_;
    std::fill_n(sums, stride_, 0.f);
    for_rows(rows, [&](auto count, Index at, Index c, auto lanes) INLINE_LAMBDA {
      Vec sum = term(at, c, lanes);
      for (int i = 1; i < count(); ++i) sum += term(at + i * channels, c, lanes);
      store(sums + c, load(sums + c) + sum);
    });
  }

  double total(const Frame& frame, const Crew& crew, int which, Index c) const {
    double sum = 0;
    for (int thread = 0; thread < crew.count; ++thread) sum += doubles(frame, thread, which)[c];
    return sum;
  }

  static void put(float* to, Index c, double value, bool adds) {
    if (to) to[c] = adds ? to[c] + value : value;
  }

  Index rows_, channels_, stride_, threads_, chunk_;
};

}  // namespace addback::ISA
