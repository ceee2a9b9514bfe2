// The elementwise product of two sparse tensors, and the norm of one.
#include <cmath>

#include "entries.h"

namespace addback::ISA {
namespace {

// It stores the union of the keys. As in the reference, what only one side stores is multiplied by 0.
struct Multiply : Routine {
  struct Operands : Fields {
    SparseInput NAMED(lhs), NAMED(rhs);
    SparseOutput NAMED(out);
  };

  explicit Multiply(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Sparse &a = *frame[at_.lhs], &b = *frame[at_.rhs];
    Sparse& out = *frame[at_.out];
    const Index width = p_.width;
    if (a.count == b.count && std::equal(a.keys, a.keys + a.count, b.keys)) {
      resize_like(out, a, width);
      return parallel_for(a.count * width, a.count * width, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) out.values[i] = a.values[i] * b.values[i];
      });
    }
    out.resize(std::min(a.count + b.count, p_.extent), width * sizeof(float));  // enough for any union
    out.count = width == 1 ? merged(a, b, out, std::integral_constant<Index, 1>{}) : merged(a, b, out, width);
  }

  // Which side comes next is unpredictable, so pointers are looked up where a branch would choose.
  template <class Width>
  static Index merged(const Sparse& a, const Sparse& b, Sparse& out, Width width) {
    const std::vector<float> zeros(width);
    const Index a_count = a.count, b_count = b.count;
    Index i = 0, j = 0, count = 0;
    const auto put = [&](Index key, bool in_a, bool in_b) INLINE_LAMBDA {
      const float *x[] = {zeros.data(), a.values + i * width}, *y[] = {zeros.data(), b.values + j * width};
      for (Index c = 0; c < width; ++c) out.values[count * width + c] = x[in_a][c] * y[in_b][c];
      out.keys[count++] = key, i += in_a, j += in_b;
    };
    while (i < a_count && j < b_count) put(std::min(a.keys[i], b.keys[j]), a.keys[i] <= b.keys[j], b.keys[j] <= a.keys[i]);
    while (i < a_count) put(a.keys[i], true, false);
    while (j < b_count) put(b.keys[j], false, true);
    return count;
  }

  const Form p_;
  const Operands at_;
};

// The Euclidean norm of all entries. In float64, squares neither overflow nor get lost in the sum.
struct Norm : Routine {
  struct Operands : Fields {
    SparseInput NAMED(x);
    Output NAMED(out);
  };

  explicit Norm(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    constexpr Index kPieces = 16, kSums = 16;  // fixed, so that the threads do not change the result
    const Sparse& x = *frame[at_.x];
    const Index size = x.count * p_.width;
    double totals[kPieces] = {}, total = 0;
    parallel_for(kPieces, size, [&](Index begin, Index end) {
      for (Index piece = begin; piece < end; ++piece) {
        const Range some = Range{0, size}.piece(piece, kPieces);
        double sums[kSums] = {};
        Index i = some.begin;
        for (; i + kSums <= some.end; i += kSums)
          for (Index k = 0; k < kSums; ++k) sums[k] += double{x.values[i + k]} * x.values[i + k];
        for (; i < some.end; ++i) totals[piece] += double{x.values[i]} * x.values[i];
        for (double sum : sums) totals[piece] += sum;
      }
    });
    for (double sum : totals) total += sum;
    *frame[at_.out] = static_cast<float>(std::sqrt(total));
  }

  const Form p_;
  const Operands at_;
};

}  // namespace

RoutinePtr sparse_products(const std::string& name, Given& given) {
  if (name == "sparse_multiply") return std::make_shared<Multiply>(given);
  if (name == "sparse_norm") return std::make_shared<Norm>(given);
  return nullptr;
}

}  // namespace addback::ISA
