// What happens to an int8 layer's sums on their way to memory:
// out = nearest(clamp(inner(sum * scale + bias) + residual * step)).
//
// ops/native/integer.py makes the table of these numbers, in the units of the output.
#pragma once

#include "codes.h"
#include "epilogue.h"
#include "sweep.h"
#include "tile.h"

namespace addback::ISA {

struct IntegerEpilogueParameters : Fields {
  Index NAMED(target);  // the output's dtype
  bool NAMED(has_signed_residual), NAMED(has_inner);
};

struct IntegerEpilogue {
  static constexpr Index kLimits = 16, kSpare = 64;

  const float *limits, *scale, *bias;
  const Byte* residual;  // null if absent
  Byte* out;
  Index filters;
  Code target;
  bool has_signed_residual, has_inner;

  template <class Operands>
  IntegerEpilogue(const Frame& frame, const IntegerEpilogueParameters& p, const Operands& at, Index filters)
      : limits(frame[at.table]), scale(limits + kLimits), bias(scale + filters + kSpare), residual(frame[at.residual]),
        out(frame[at.out]), filters(filters), target(Code(p.target)), has_signed_residual(p.has_signed_residual),
        has_inner(p.has_inner) {}

  // Finishes V vectors of filters from `first` on, in the rows that start at these elements of the
  // output. sum(row, vector) gives Sums or a Vec. The branches are taken once for all of them.
  template <int R, int V, class Sum>
  INLINE void finish(const Index* rows, Index first, Sum sum) const {
    if (__builtin_expect(target == Code::kInt32, false)) return finish_slowly<R, V>(rows, R, first, V * kLanes, sum);
    Vec values[R][V];
    auto each = [&](auto visit) INLINE_LAMBDA {
      UNROLL for (int r = 0; r < R; ++r) UNROLL for (int v = 0; v < V; ++v) visit(values[r][v], r, first + v * kLanes);
    };
    UNROLL for (int v = 0; v < V; ++v) {
      const Vec factor = load(scale + first + v * kLanes), addend = load(bias + first + v * kLanes);
      UNROLL for (int r = 0; r < R; ++r) values[r][v] = as_floats(sum(r, v)) * factor + addend;
    }
    activate(each, rows, Whole{});
    Byte* const to = out;  // as a local, it need not be read again after each store
    if (target == Code::kFloat32) return each([&](Vec& x, int r, Index c) INLINE_LAMBDA { store(reinterpret_cast<float*>(to) + rows[r] + c, x); });
    UNROLL for (int r = 0; r < R; ++r) {
      UNROLL for (int v = 0; v + 1 < V; v += 2) store_bytes(to + rows[r] + first + v * kLanes, nearest(values[r][v]), nearest(values[r][v + 1]));
      if (V % 2) store_bytes(to + rows[r] + first + (V - 1) * kLanes, nearest(values[r][V - 1]));
    }
  }

  // The same for the first `height` rows and `count` filters.
  template <int R, int V, class Sum>
  INLINE void finish(const Index* rows, Index height, Index first, Index count, Sum sum) const {
    if (__builtin_expect(height == R && count == V * kLanes, true)) return finish<R, V>(rows, first, sum);
    finish_slowly<R, V>(rows, height, first, count, sum);
  }

  template <class Vector>
  __attribute__((noinline)) void finish_row(const Vector* sums, Index row, Index first, Index count) const {
    for_vectors(0, count, [&](Index i, auto lanes) {
      const Index c = first + i;
      if (target == Code::kInt32) return finish_exactly(sums[i / kLanes], row, c, lanes.count);
      Vec value = as_floats(sums[i / kLanes]) * load(scale + c) + load(bias + c);
      activate([&](auto visit) INLINE_LAMBDA { visit(value, 0, c); }, &row, lanes);
      if (target == Code::kFloat32) store(reinterpret_cast<float*>(out) + row + c, value, lanes);
      else store_bytes(out + row + c, nearest(value), lanes);
    });
  }

 private:
  enum Limit { kSlope, kStep, kInnerLow, kInnerHigh, kLow, kHigh };

  static INLINE Vec as_floats(Vec sums) { return sums; }
  static INLINE Vec as_floats(Sums sums) { return to_floats(sums); }

  template <class Each, class Lanes>
  INLINE void activate(Each each, const Index* rows, Lanes lanes) const {
    if (has_inner) {
      const Vec slope = splat(limits[kSlope]), low = splat(limits[kInnerLow]), high = splat(limits[kInnerHigh]);
      each([&](Vec& x, int, Index) INLINE_LAMBDA { x = clamp(x > 0 ? x : x * slope, low, high); });
    }
    if (residual) {
      const Vec step = splat(limits[kStep]);
      with_flag(has_signed_residual, [&](auto is_signed) INLINE_LAMBDA {
        each([&](Vec& x, int r, Index c) INLINE_LAMBDA { x += to_floats(widen<is_signed>(residual + rows[r] + c, lanes)) * step; });
      });
    }
    const Vec low = splat(limits[kLow]), high = splat(limits[kHigh]);
    each([&](Vec& x, int, Index) INLINE_LAMBDA { x = clamp(x, low, high); });
  }

  template <int R, int V, class Sum>
  INLINE void finish_slowly(const Index* rows, Index height, Index first, Index count, Sum sum) const {
    std::decay_t<decltype(sum(0, 0))> sums[R][V];
    UNROLL for (int r = 0; r < R; ++r) UNROLL for (int v = 0; v < V; ++v) sums[r][v] = sum(r, v);
    const IntegerEpilogue copy = *this;  // whose address may escape, while this one stays in registers
    for (Index r = 0; r < height; ++r) copy.finish_row(sums[r], rows[r], first, count);
  }

  // A float32 would drop the last digits of an int32.
  template <class Vector>
  void finish_exactly(Vector sums, Index row, Index first, int count) const {
    for (int lane = 0; lane < count; ++lane) {
      const Index c = first + lane;
      const double sum = std::is_same_v<Vector, Sums> ? double(std::int32_t(sums[lane])) : double(sums[lane]);
      double x = sum * scale[c] + bias[c];
      if (has_inner) x = std::min<double>(std::max<double>(x > 0 ? x : x * limits[kSlope], limits[kInnerLow]), limits[kInnerHigh]);
      if (residual) x += (has_signed_residual ? std::int8_t(residual[row + c]) : int(residual[row + c])) * double(limits[kStep]);
      x = std::min<double>(std::max<double>(x, limits[kLow]), limits[kHigh]);
      reinterpret_cast<std::int32_t*>(out)[row + c] = std::nearbyint(std::min<double>(x, INT32_MAX));
    }
  }
};

struct IntegerParameters : IntegerEpilogueParameters {
  bool NAMED(is_signed);  // the data
  bool NAMED(has_vnni);
  Index NAMED(threads);
};

struct IntegerOperands : Fields {
  Operand<const Byte> NAMED(data), NAMED(weights);
  Input NAMED(table);
  Operand<const Byte, Presence::kOptional> NAMED(residual);
  Operand<Byte> NAMED(out);
};

// What the three convolutions on codes share.
class IntegerConvolution : public Routine {
 protected:
  explicit IntegerConvolution(Given& given) : sweep_{given}, p_{{given}}, at_{given} { table_bytes = sweep_.table_bytes(); }

  IntegerEpilogue epilogue(const Frame& frame) const { return {frame, p_, at_, sweep_.filters}; }

  const Sweep sweep_;
  const IntegerParameters p_;
  const IntegerOperands at_;
};

}  // namespace addback::ISA
