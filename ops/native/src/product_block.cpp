// What product.h declares, and the packing of a whole right factor for a product that keeps it.
#include <unistd.h>

#include "product.h"
#include "transpose.h"

namespace addback::ISA {
namespace {

template <int R, int V>
__attribute__((noinline)) void multiply_tile(const float* left, Index pitch, const float* panel, Index depth, Index columns,
                                             const Target& target, Index top, Index first, Lookahead& ahead) {
  const Index corner = top * target.pitch + first, down = target.pitch;
  float* const out = target.out + corner;
  UNROLL for (int r = 0; r < R; ++r) prefetch(out + r * down, V * kLanes + kLine - 1);
  if (target.residual) {
    UNROLL for (int r = 0; r < R; ++r) prefetch(target.residual + corner + r * down, V * kLanes);
  }
  Tile<R, V> tile;
  const float* rows[R];
  UNROLL for (int r = 0; r < R; ++r) rows[r] = left + r * pitch;
  auto step = [&](Index k) INLINE_LAMBDA {
    Vec right[V];
    UNROLL for (int v = 0; v < V; ++v) right[v] = load(panel + (k * V + v) * kLanes);
    UNROLL for (int r = 0; r < R; ++r) {
      const Vec x = splat(rows[r][k]);
      UNROLL for (int v = 0; v < V; ++v) tile.sums[r][v] += x * right[v];
    }
  };
  for (; depth >= Lookahead::kDepthOfCall; depth -= Lookahead::kDepthOfCall) {
    ahead.advance();
    UNROLL for (int k = 0; k < Lookahead::kDepthOfCall; ++k) step(k);
    panel += Lookahead::kDepthOfCall * V * kLanes;
    UNROLL for (int r = 0; r < R; ++r) {
      rows[r] += Lookahead::kDepthOfCall;
      asm("" : "+r"(rows[r]));  // or GCC keeps an offset for every load, most of them in memory
    }
  }
  _Pragma("GCC unroll 1") for (Index k = 0; k < depth; ++k) step(k);

  if (target.scale != 1) tile.each([&](int, int, Vec& sum) INLINE_LAMBDA { sum *= target.scale; });
  auto finish = [&](auto last_lanes) INLINE_LAMBDA {
    auto add = [&](const float* from, Index apart) INLINE_LAMBDA {
      tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA {
        const float* at = from + r * apart + v * kLanes;
        sum += v == V - 1 ? load(at, last_lanes) : load(at);
      });
    };
    if (target.bias) add(target.bias + first, 0);
    if (target.residual) add(target.residual + corner, down);
    if (target.adds) add(out, down);
    tile.each([&](int r, int v, Vec& sum) INLINE_LAMBDA {
      float* at = out + r * down + v * kLanes;
      v == V - 1 ? store(at, sum, last_lanes) : store(at, sum);
    });
  };
  columns >= V * kLanes ? finish(Whole{}) : finish(Part{int(columns) - (V - 1) * kLanes});
}

// Block after block of depth, each as `pack_panels` makes it.
class PackFactor : public Routine {
 public:
  explicit PackFactor(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Matrix right{frame[at_.right], p_.down, p_.across};
    parallel_for(ceil_div(p_.columns, kPanel), p_.depth * p_.columns, [&](Index begin, Index end) {
      const Index first = begin * kPanel, count = std::min(end * kPanel, p_.columns) - first;
      for_blocks({0, p_.depth}, kMaxDepth, [&](Range depth) {
        float* to = frame[at_.out] + packed_floats(depth.begin, p_.columns) + first * depth.size();
        pack_panels(right.from(depth.begin, first), depth.size(), count, to);
      });
    });
  }

 private:
  struct Parameters : Fields {
    Index NAMED(depth), NAMED(columns), NAMED(down), NAMED(across);
  };
  struct Operands : Fields {
    Input NAMED(right);
    Output NAMED(out);
  };

  const Parameters p_;
  const Operands at_;
};

}  // namespace

Index block_columns(Index depth) {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const Index cache_bytes = std::clamp<Index>(sysconf(_SC_LEVEL2_CACHE_SIZE), 256 << 10, 1 << 20);
#else
  constexpr Index cache_bytes = 512 << 10;
#endif
  return std::clamp<Index>(cache_bytes * 3 / 8 / sizeof(float) / depth / kPanel, 1, 1024 / kPanel) * kPanel;
}

void pack_rows(Matrix left, Index rows, Index depth, float* to, Index pitch) {
  if (left.down == 1 && left.across != 1) return copy_transposed(left.data, left.across, depth, rows, to, pitch);
  for (Index row = 0; row < rows; ++row, to += pitch) {
    const float* from = left.data + row * left.down;
    if (left.across == 1) {
      for_vectors(0, depth, [&](Index k, auto lanes) INLINE_LAMBDA { store(to + k, load(from + k, lanes), lanes); });
    } else {
      for (Index k = 0; k < depth; ++k) to[k] = from[k * left.across];
    }
  }
}

void pack_panels(Matrix right, Index depth, Index columns, float* to) {
  // Where the rows are adjacent in memory, each is dealt to all the whole panels at once.
  const Index dealt = right.across == 1 ? std::max<Index>(columns, 0) / kPanel * kPanel : 0;
  for (Index k = 0; k < depth && dealt; ++k)
    for (Index first = 0; first < dealt; first += kPanel) {
      UNROLL for (int v = 0; v < kVectors; ++v)
        store(to + first * depth + k * kPanel + v * kLanes, load(right.data + k * right.down + first + v * kLanes));
    }
  for (Index first = dealt; first < columns; first += kPanel) {
    const Index width = panel_width(columns, first), present = std::min(width, columns - first);
    float* panel = to + first * depth;
    for (Index k = 0; k < depth && present < width; ++k) store(panel + (k + 1) * width - kLanes, Vec{});
    pack_rows(right.from(0, first), depth, present, panel, width);
  }
}

void multiply_block(const float* left, Index pitch, Index rows, const float* panels, Index depth, Index columns,
                    const Target& target, Lookahead& ahead) {
  for_blocks({0, rows}, kRows, [&](Range some) {
    for (Index first = 0; first < columns; first += kPanel)
      with_tile(some.size(), panel_width(columns, first), [&](auto type) INLINE_LAMBDA {
        using T = typename decltype(type)::type;
        multiply_tile<T::rows, T::vectors>(left + some.begin * pitch, pitch, panels + first * depth, depth, columns - first,
                                           target, some.begin, first, ahead);
      });
  });
}

RoutinePtr product_block(const std::string& name, Given& given) {
  return name == "pack_factor" ? std::make_shared<PackFactor>(given) : nullptr;
}

}  // namespace addback::ISA
