// Products of stacks of matrices with any strides: out = activation(scale * left @ right + bias + residual).
#include "product.h"

#include "elementary.h"
#include "lines.h"
#include "pieces.h"

namespace addback::ISA {
namespace {

struct Parameters : Fields {
  Index NAMED(outer), NAMED(inner);  // the number of matrices along each axis of the stacks
  Index NAMED(rows), NAMED(depth), NAMED(columns);
  Stack NAMED(left), NAMED(right), NAMED(out);  // the residual lies like `out`
  float NAMED(scale), NAMED(low), NAMED(high);
  bool NAMED(applies_gelu), NAMED(adds);
  Index NAMED(threads);

  bool activates() const { return applies_gelu || low > -kInfinity || high < kInfinity; }
  INLINE Vec activated(Vec x) const { return applies_gelu ? gelu(x) : clamp(x, splat(low), splat(high)); }
};

struct Operands : Fields {
  Input NAMED(left), NAMED(right);
  OptionalInput NAMED(bias), NAMED(residual);  // the bias has one value for each column
  Output NAMED(out);
};

// Each thread takes rectangles of the result, and packs what it needs of both factors for itself.
class Blocked : public Routine {
 public:
  // With `is_packed`, `right` is the result of "pack_factor".
  Blocked(Given& given, bool is_packed) : p_{given}, at_{given}, is_packed_(is_packed), panels_(ceil_div(p_.columns, kPanel)) {
    require(p_.out.across == 1 || p_.columns == 1, "the result's rows must be adjacent values");
    require(!p_.adds || !p_.activates(), "it cannot add after an activation");
    const Index depth = ceil_div(p_.depth, ceil_div(p_.depth, kMaxDepth));
    block_columns_ = std::min(block_columns(depth), panels_ * kPanel);
    packs_left_ = p_.left.across != 1 && p_.depth > 1;
    share_out();
    refine();
    left_pitch_ = skewed(depth);
    const Index rows = ceil_div(p_.rows, row_parts_);
    left_at_ = is_packed_ ? 0 : skewed(depth * block_columns_);
    thread_floats_ = left_at_ + (packs_left_ ? rows * left_pitch_ : 0);
    scratch_bytes = p_.threads * thread_floats_ * sizeof(float);
  }

  void run(const Frame& frame) const override {
    share_pieces(p_.threads, pieces, [&](int thread, auto each) {
      float* scratch = static_cast<float*>(frame.scratch) + thread * thread_floats_;
      Index packed_band = -1;  // whose left factor `scratch` holds
      each(one_by_one([&](Index piece) {
        const Index band = piece / column_parts_;
        const Range rows = Range{0, p_.rows}.piece(band % row_parts_, row_parts_);
        multiply(frame, band / row_parts_, rows, piece % column_parts_, scratch, band == packed_band && p_.depth <= kMaxDepth);
        packed_band = band;
      }));
    });
  }

 private:
  static constexpr Index kBlockRows = 128 * kRows;

  // The split under which the busiest thread has least to multiply and to fetch.
  void share_out() {
    const Index count = p_.outer * p_.inner;
    double least = kInfinity;
    for (Index down = 1; down <= std::min(p_.threads, ceil_div(p_.rows, kRows)); ++down)
      for (Index across = 1; across <= std::min(ceil_div(p_.threads, down), panels_); ++across) {
        const double rows = ceil_div(p_.rows, down), columns = ceil_div(panels_, across) * kPanel;
        const double fetching = rows * (packs_left_ ? 2 : 1) + columns * (is_packed_ ? 1 : 2);
        const double cost = ceil_div(count * down * across, p_.threads) * (rows * columns + kLanes * fetching);
        if (cost < least) least = cost, row_parts_ = down, column_parts_ = across;
      }
  }

  // Each thread's rectangle is cut further, where that costs little, so that others can take some over.
  void refine() {
    row_parts_ *= ceil_div(ceil_div(p_.rows, row_parts_), kBlockRows);
    const Index own = ceil_div(panels_, column_parts_), narrowest = ceil_div(32, kPanel);
    const Index width = std::max(std::min(own / 12, block_columns_ / kPanel), narrowest);
    const bool is_cheap = p_.threads > 1 && p_.outer * p_.inner < 4 * p_.threads && (!packs_left_ || p_.depth <= kMaxDepth);
    if (is_cheap) column_parts_ = std::min(column_parts_ * ceil_div(own, width), panels_);
    pieces = p_.outer * p_.inner * row_parts_ * column_parts_;
  }

  Range columns_of(Index part) const {
    const Range panels = Range{0, panels_}.piece(part % column_parts_, column_parts_);
    return {panels.begin * kPanel, std::min(panels.end * kPanel, p_.columns)};
  }

  void multiply(const Frame& frame, Index number, Range rows, Index part, float* scratch, bool has_left) const {
    const Range columns = columns_of(part);
    const Matrix left = p_.left.at(frame[at_.left], number, p_.inner), right = p_.right.at(frame[at_.right], number, p_.inner);
    const Index at = p_.out.offset(number, p_.inner);
    const float* residual = frame[at_.residual];
    const Target whole{frame[at_.out] + at, p_.out.down, p_.adds, p_.scale, frame[at_.bias], residual ? residual + at : nullptr};
    for_blocks({0, p_.depth}, kMaxDepth, [&](Range depth) {
      Matrix block = left.from(rows.begin, depth.begin);
      if (packs_left_) {
        if (!has_left) pack_rows(block, rows.size(), depth.size(), scratch + left_at_, left_pitch_);
        block = {scratch + left_at_, left_pitch_, 1};
      }
      for (Index first = columns.begin; first < columns.end; first += block_columns_) {
        const Index count = std::min(block_columns_, columns.end - first);
        if (!is_packed_) pack_panels(right.from(depth.begin, first), depth.size(), count, scratch);
        const float* panels = is_packed_ ? packed_block(right, depth, first) : scratch;
        // What follows: further columns, or else further depth, or else the next piece.
        Range next_depth = depth, next{first + count, columns.end};
        if (!next.size() && depth.end < p_.depth) next_depth = {depth.end, std::min(depth.end + depth.size(), p_.depth)}, next = columns;
        if (!next.size()) next_depth = {0, depth.size()}, next = columns_of(part + 1);
        next.end = std::min(next.end, next.begin + block_columns_);
        Lookahead ahead = lookahead(right, next_depth, next, Lookahead::calls(rows.size(), depth.size(), count));
        const Target target = (depth.begin ? whole.continued() : whole).from(rows.begin, first);
        // An activation follows while its rows are in the first-level cache.
        const bool activates = depth.end == p_.depth && p_.activates();
        for_blocks({0, rows.size()}, activates ? 8 * kRows : kBlockRows, [&](Range some) {
          const Target part = target.from(some.begin, 0);
          multiply_block(block.from(some.begin, 0).data, block.down, some.size(), panels, depth.size(), count, part, ahead);
          if (activates) activate(part.out, some.size(), count);
        });
      }
    });
  }

  const float* packed_block(Matrix right, Range depth, Index first) const {
    return right.data + packed_floats(depth.begin, p_.columns) + first * depth.size();
  }

  Lookahead lookahead(Matrix right, Range depth, Range columns, Index calls) const {
    if (is_packed_) return {packed_block(right, depth, columns.begin), 1, depth.size() * columns.size(), 0, calls};
    const float* corner = right.from(depth.begin, columns.begin).data;
    if (right.across == 1) return {corner, depth.size(), columns.size(), right.down, calls};
    return right.down == 1 ? Lookahead{corner, columns.size(), depth.size(), right.across, calls} : Lookahead{};
  }

  __attribute__((noinline)) void activate(float* out, Index rows, Index columns) const {
    const Parameters p = p_;
    for (Index row = 0; row < rows; ++row, out += p.out.down)
      for_vectors(0, columns, [&](Index c, auto lanes) INLINE_LAMBDA { store(out + c, p.activated(load(out + c, lanes)), lanes); });
  }

  const Parameters p_;
  const Operands at_;
  const bool is_packed_;
  bool packs_left_;
  Index panels_, block_columns_, row_parts_ = 1, column_parts_ = 1, left_pitch_, left_at_, thread_floats_;
};

// For a few rows or columns, where packing would take longer than multiplying. Both factors have
// adjacent values along the depth, so each result is the sum of a product of vectors.
class Dots : public Routine {
 public:
  explicit Dots(Given& given) : p_{given}, at_{given}, along_columns_(p_.columns >= p_.rows) {
    require(p_.depth == 1 || (p_.left.across == 1 && p_.right.down == 1), "the depth must be adjacent values");
    groups_ = ceil_div(std::max(p_.rows, p_.columns), kTogether);
    pieces = p_.outer * p_.inner * groups_;
  }

  void run(const Frame& frame) const override {
    share_pieces(p_.threads, pieces, [&](int, auto each) {
      each(one_by_one([&](Index piece) { multiply(frame, piece / groups_, piece % groups_ * kTogether); }));
    });
  }

 private:
  static constexpr int kTogether = 4;  // vectors of the longer side, which share each load of the other

  void multiply(const Frame& frame, Index number, Index first) const {
    const Matrix left = p_.left.at(frame[at_.left], number, p_.inner);
    const Matrix right = p_.right.at(frame[at_.right], number, p_.inner).transposed();
    const Matrix many = along_columns_ ? right : left, few = along_columns_ ? left : right;
    const Index count = std::min<Index>(kTogether, std::max(p_.rows, p_.columns) - first);
    const float* vectors[kTogether];
    for (int i = 0; i < kTogether; ++i) vectors[i] = many.from(first + std::min<Index>(i, count - 1), 0).data;
    const float *bias = frame[at_.bias], *residual = frame[at_.residual];
    float* out = frame[at_.out];
    for (Index other = 0; other < std::min(p_.rows, p_.columns); ++other) {
      double sums[kTogether] = {};
      add_products(few.from(other, 0).data, vectors, kTogether * many.down, sums);
      Vec results{};
      Index places[kTogether];
      for (Index i = 0; i < count; ++i) {
        const Index row = along_columns_ ? other : first + i, column = along_columns_ ? first + i : other;
        places[i] = p_.out.offset(number, p_.inner) + row * p_.out.down + column * p_.out.across;
        results[i] = p_.scale * float(sums[i]) + (bias ? bias[column] : 0) + (residual ? residual[places[i]] : 0);
      }
      results = p_.activated(results);
      for (Index i = 0; i < count; ++i) out[places[i]] = p_.adds ? out[places[i]] + results[i] : results[i];
    }
  }

  INLINE void add_products(const float* one, const float* const (&vectors)[kTogether], Index ahead, double (&sums)[kTogether]) const {
    for (Index begin = 0; begin < p_.depth; begin += 4 * kRun * kLanes) {
      Vec recent[kTogether] = {};
      for_vectors(begin, std::min(begin + 4 * kRun * kLanes, p_.depth), [&](Index k, auto lanes) INLINE_LAMBDA {
        const Vec x = load(one + k, lanes);
        UNROLL for (int i = 0; i < kTogether; ++i) {
          __builtin_prefetch(vectors[i] + ahead + k, 0, 2);
          recent[i] += x * load(vectors[i] + k, lanes);
        }
      });
      UNROLL for (int i = 0; i < kTogether; ++i) sums[i] += across_lanes(recent[i], [](Vec a, Vec b) INLINE_LAMBDA { return a + b; })[0];
    }
  }

  const Parameters p_;
  const Operands at_;
  const bool along_columns_;
  Index groups_;
};

}  // namespace

RoutinePtr product(const std::string& name, Given& given) {
  if (name == "product" || name == "packed_product") return std::make_shared<Blocked>(given, name == "packed_product");
  return name == "dots" ? std::make_shared<Dots>(given) : nullptr;
}

}  // namespace addback::ISA
