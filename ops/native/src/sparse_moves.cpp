// Copying and adding between dense and sparse tensors of float32.
#include "entries.h"
#include "sorting.h"

namespace addback::ISA {
namespace {

struct Parameters : Form {
  bool NAMED(adds);
};

// Sparse to dense.
struct Scatter : Routine {
  struct Operands : Fields {
    SparseInput NAMED(x);
    Output NAMED(out);
  };

  explicit Scatter(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Sparse& x = *frame[at_.x];
    const Index width = p_.width;
    float* out = frame[at_.out];
    if (!p_.adds && x.count < p_.extent) fill_in_parallel(out, p_.extent * width, 0);
    parallel_for(x.count, x.count * (width + 4), [&, adds = p_.adds](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        if (i + kAhead < end) prefetch_row(out + x.keys[i + kAhead] * width, width);
        put_row(out + x.keys[i] * width, x.values + i * width, width, adds);
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

// Dense to sparse: the entries that are not all zeros.
struct Compress : Routine {
  struct Operands : Fields {
    Input NAMED(x);
    SparseOutput NAMED(out);
  };

  explicit Compress(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Index width = p_.width, work = p_.extent * width, pieces = std::min<Index>(p_.extent, 256);
    const float* x = frame[at_.x];
    const auto for_kept = [&](Index piece, auto body) INLINE_LAMBDA {
      const Range keys = Range{0, p_.extent}.piece(piece, pieces);
      if (width == 1)
        return for_vectors(keys.begin, keys.end, [&](Index first, auto lanes) INLINE_LAMBDA {
          for (unsigned bits = lane_bits(load(x + first, lanes) != 0); bits; bits &= bits - 1) body(first + __builtin_ctz(bits));
        });
      for (Index key = keys.begin; key < keys.end; ++key)
        if (std::any_of(x + key * width, x + (key + 1) * width, [](float value) { return value != 0; })) body(key);
    };
    std::vector<Index> starts(pieces + 1);
    parallel_for(pieces, work, [&](Index begin, Index end) {
      for (Index piece = begin; piece < end; ++piece) {
        Index count = 0;
        for_kept(piece, [&](Index) { ++count; });
        starts[piece + 1] = count;
      }
    });
    for (Index piece = 0; piece < pieces; ++piece) starts[piece + 1] += starts[piece];
    Sparse& out = *frame[at_.out];
    out.resize(starts[pieces], width * sizeof(float));
    parallel_for(pieces, work, [&](Index begin, Index end) {
      for (Index piece = begin, at = starts[begin]; piece < end; ++piece)
        for_kept(piece, [&](Index key) {
          if (at == starts[end]) return;  // only if another thread writes to `x` meanwhile
          put_row(out.values + at * width, x + key * width, width, false), out.keys[at++] = key;
        });
    });
  }

  const Form p_;
  const Operands at_;
};

struct BetweenSparse : Fields {
  SparseInput NAMED(x);
  SparseOutput NAMED(out);
};

struct Copy : Routine {
  explicit Copy(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Sparse& x = *frame[at_.x];
    Sparse& out = *frame[at_.out];
    resize_like(out, x, p_.width);
    const Index size = x.count * p_.width;
    parallel_for(size, size, [&](Index begin, Index end) { std::copy(x.values + begin, x.values + end, out.values + begin); });
  }

  const Form p_;
  const BetweenSparse at_;
};

struct Merge : Routine {
  explicit Merge(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override { merge(*frame[at_.out], *frame[at_.x], p_, p_.adds); }

  const Parameters p_;
  const BetweenSparse at_;
};

// The elements of a dense tensor at the keys of a sparse one. Key k is at row k / columns and
// column k % columns, whose steps may be 0, for a tensor that is broadcast.
struct Sample : Routine {
  struct Parameters : Fields {
    Index NAMED(width), NAMED(columns), NAMED(row_step), NAMED(column_step);
  };
  struct Operands : Fields {
    Input NAMED(x);
    SparseInput NAMED(model);
    SparseOutput NAMED(out);
  };

  explicit Sample(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    Sparse& out = *frame[at_.out];
    resize_like(out, *frame[at_.model], p_.width);
    parallel_for(out.count, out.count * (p_.width + 4), [&](Index begin, Index end) {
      const Parameters p = p_;
      const float* x = frame[at_.x];
      for (Index i = begin, row = -1; i < end; ++i) {
        if (out.keys[i] >= (row + 1) * p.columns) row = out.keys[i] / p.columns;
        put_row(out.values + i * p.width, x + row * p.row_step + (out.keys[i] - row * p.columns) * p.column_step, p.width, false);
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr sparse_moves(const std::string& name, Given& given) {
  if (name == "sparse_scatter") return std::make_shared<Scatter>(given);
  if (name == "sparse_compress") return std::make_shared<Compress>(given);
  if (name == "sparse_copy") return std::make_shared<Copy>(given);
  if (name == "sparse_merge") return std::make_shared<Merge>(given);
  if (name == "sparse_sample") return std::make_shared<Sample>(given);
  return nullptr;
}

}  // namespace addback::ISA
