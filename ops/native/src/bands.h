// A convolution that can also compute a few rows at a time, so that several can share a cache.
#pragma once

#include "epilogue.h"
#include "sweep.h"

namespace addback::ISA {

class Banded : public Routine {
 public:
  // Computes `rows`, counted through all images, in the calling thread alone.
  virtual void run_rows(const Frame& frame, Range rows) const = 0;

  const Sweep& sweep() const { return sweep_; }
  const ConvolutionOperands& operands() const { return at_; }
  Index thread_bytes() const { return thread_bytes_; }

 protected:
  explicit Banded(Given& given) : sweep_(given), at_{given} {
    table_bytes = bytes_of(sweep_.runs);
    runs_in_bands = sweep_.rows == sweep_.out_height && sweep_.columns == sweep_.out_width;
  }

  const Sweep sweep_;
  const ConvolutionOperands at_;
  Index thread_bytes_ = 0;  // of scratch
};

}  // namespace addback::ISA
