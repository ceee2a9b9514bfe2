// A convolution that can also compute a few rows at a time, so that several can share a cache.
#pragma once

#include "epilogue.h"
#include "sweep.h"

namespace addback::ISA {

class Banded : public Routine {
 public:
  // Computes `rows`, counted through all images, in the calling thread alone. `is_cached` says
  // that this thread has just written the source.
  virtual void run_rows(const Frame& frame, Range rows, bool is_cached) const = 0;

  const Sweep& sweep() const { return sweep_; }
  const ConvolutionOperands& operands() const { return at_; }
  Index thread_bytes() const { return thread_bytes_; }

 protected:
  explicit Banded(Given& given) : sweep_{given}, p_{given}, at_{given} {
    table_bytes = sweep_.table_bytes();
    const Axis &z = sweep_.z, &y = sweep_.y, &x = sweep_.x;
    const bool is_plane = z.size == 1 && z.out_size == 1 && y.size > 1;
    runs_in_bands = is_plane && y.windows == y.out_size && x.windows == x.out_size;
  }

  const Sweep sweep_;
  const EpilogueParameters p_;
  const ConvolutionOperands at_;
  Index thread_bytes_ = 0;  // of scratch
};

}  // namespace addback::ISA
