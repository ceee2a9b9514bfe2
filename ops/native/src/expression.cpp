// Any formula over arrays with any strides, and optionally a reduction of its values.
//
// The work is cut into tiles of a few rows of the last two axes. The formula's terms are computed
// one after another on a tile, so their values never leave the first-level cache.
#include "lines.h"
#include "primitives.h"
#include "transpose.h"

namespace addback::ISA {
namespace {

constexpr Index kMaxTerms = 64, kMaxInputs = 16, kMaxAxes = 48;
constexpr Index kTermFloats = 6 << 10;  // for the tiles of all terms together
constexpr Index kMaxTile = 1024;

struct Term : Fields {
  std::string NAMED(primitive);  // or "input", "scalar" or "constant"
  std::vector<Index> NAMED(operands);  // earlier terms
  double NAMED(number);  // the position of the input or the scalar, or the constant
};

struct Parameters : Fields {
  std::vector<Term> NAMED(terms);
  std::vector<Index> NAMED(shape);  // at least two axes
  std::vector<std::vector<Index>> NAMED(strides);  // of each input and then of the result, whose reduced axes have 0
  std::vector<Index> NAMED(starts);
  std::string NAMED(reduction);  // "", "sum", "max" or "min"
  double NAMED(divisor);  // of a sum
  bool NAMED(adds);
  Index NAMED(threads);
};

struct Operands : Fields {
  Operand<const float, Presence::kList> NAMED(inputs);
  Output NAMED(out);
};

// The elements of one tile in an array.
struct Block {
  Index rows, width, down, across;

  Index size() const { return rows * width; }
  bool is_flat() const { return (across == 1 || width == 1) && (down == width || rows == 1); }
};

// No copy here does arithmetic, so the 32 bits may be those of any dtype.
INLINE void fill(float* to, Index count, float value) {
  std::int32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  for_vectors(0, count, [&](Index i, auto lanes) INLINE_LAMBDA { store(to + i, Vec(Mask{} + bits), lanes); });
}

void copy(const float* from, const Block& source, float* to, const Block& target) {
  const Index rows = source.rows, width = source.width;
  if (target.across == 1 && width >= 4 && (source.across == 0 || source.across == 1)) {
    for (Index row = 0; row < rows; ++row, from += source.down, to += target.down)
      if (source.across == 0) {
        fill(to, width, *from);
      } else {
        for_each_vector(to, width, [=](Index i, auto lanes) INLINE_LAMBDA { return load(from + i, lanes); });
      }
  } else if (target.across == 1 && source.down == 1) {
    copy_transposed(from, source.across, width, rows, to, target.down);
  } else if (width < rows) {
    for (Index i = 0; i < width; ++i, from += source.across, to += target.across)
      for (Index row = 0, in = source.down, out = target.down; row < rows; ++row) to[row * out] = from[row * in];
  } else {
    for (Index row = 0; row < rows; ++row, from += source.down, to += target.down)
      for (Index i = 0, in = source.across, out = target.across; i < width; ++i) to[i * out] = from[i * in];
  }
}

// Sums are taken in float64 throughout, so that they neither lose digits nor overflow on the way.
struct Sum {
  static constexpr double kNeutral = 0;

  static INLINE double combine(double a, double b) { return a + b; }
  static INLINE double of_vectors(const float* values, Index count) {
    double sums[2 * kLanes] = {}, total = 0;
    for (Index i = 0; i < count; i += 2 * kLanes)
      for (Index k = 0; k < 2 * kLanes; ++k) sums[k] += values[i + k];
    for (double sum : sums) total += sum;
    return total;
  }
};

template <bool kIsMax>
struct Extreme {
  static constexpr double kNeutral = kIsMax ? -kInfinity : kInfinity;

  template <class T>
  static INLINE T combine(T a, T b) { return ((kIsMax ? a >= b : a <= b) | (a != a)) ? a : b; }
  static INLINE double of_vectors(const float* values, Index count) {
    Vec a = load(values), b = load(values + kLanes);
    for (Index i = 2 * kLanes; i < count; i += 2 * kLanes) a = combine(a, load(values + i)), b = combine(b, load(values + i + kLanes));
    return across_lanes(combine(a, b), [](Vec x, Vec y) INLINE_LAMBDA { return combine(x, y); })[0];
  }
};

class Expression : public Routine {
 public:
  explicit Expression(Given& given) : at_{given} {
    const Parameters p{given};
    arrays_ = p.strides.size(), adds_ = p.adds, divisor_ = p.divisor;
    require(arrays_ == at_.out.position + 1 && Index(p.starts.size()) == arrays_, "each array needs strides and a start");
    require(arrays_ <= kMaxInputs + 1 && !p.terms.empty() && Index(p.terms.size()) <= kMaxTerms, "the formula is too large");
    require(p.shape.size() >= 2 && Index(p.shape.size()) <= kMaxAxes, "too many axes, or too few");
    for (const auto& strides : p.strides) require(strides.size() == p.shape.size(), "the strides do not fit the shape");
    std::copy(p.starts.begin(), p.starts.end(), starts_);
    read_terms(p);
    cut_tiles(p);
    reduce_ = p.reduction == "sum" ? &Expression::reduce<Sum> : p.reduction == "max" ? &Expression::reduce<Extreme<true>>
              : p.reduction == "min" ? &Expression::reduce<Extreme<false>> : nullptr;
    require(reduce_ || (p.reduction.empty() && reduced_tiles_ == 1), "unknown reduction, or none");
    table_bytes = bytes_of(axes_, leaves_, instructions_);
  }

  void run(const Frame& frame) const override {
    auto work = [&](Crew crew) { reduce_ ? (this->*reduce_)(frame, crew) : map(frame, crew); };
    threads_ == 1 ? work({0, 1, 0, 1}) : in_crews(threads_, false, work);
  }

 private:
  struct Axis {
    Index size, tile, count;  // of elements, of those in a tile, and of tiles
    Index strides[kMaxInputs + 1];
  };
  struct Leaf {
    Index term, input, scalar;  // the latter two are -1 for a constant
    float constant;
  };
  struct Instruction {
    Primitive primitive;
    Index term, operands[3];
  };

  // Where one thread is among the tiles, whose order has the reduced axes last.
  struct Cursor {
    const Expression& e;
    Index numbers[kMaxAxes], offsets[kMaxInputs + 1];

    Cursor(const Expression& expression, Index tile) : e(expression) {
      std::copy_n(e.starts_, e.arrays_, offsets);
      for (Index i = e.axes_.size(); i-- > 0;) {
        numbers[i] = 0;
        if (tile) move(i, tile % e.axes_[i].count), tile /= e.axes_[i].count;
      }
    }
    INLINE void move(Index axis, Index tiles) {
      const Axis& along = e.axes_[axis];
      numbers[axis] += tiles;
      for (Index array = 0; array < e.arrays_; ++array) offsets[array] += tiles * along.tile * along.strides[array];
    }
    INLINE void advance() {
      for (Index i = e.axes_.size(); i-- > 0; move(i, -numbers[i]))
        if (numbers[i] + 1 < e.axes_[i].count) return move(i, 1);
    }
    INLINE Block block(Index array) const {
      const Axis &y = e.axes_[e.row_axis_], &x = e.axes_[e.last_axis_];
      return {std::min(y.tile, y.size - numbers[e.row_axis_] * y.tile), std::min(x.tile, x.size - numbers[e.last_axis_] * x.tile),
              y.strides[array], x.strides[array]};
    }
  };

  // One thread's values of all the terms on its current tile.
  class Values {
   public:
    Values(const Expression& expression, const Frame& frame) : e_(expression), frame_(frame) {
      for (const Leaf& leaf : e_.leaves_) {
        held_[leaf.term] = {nullptr, 0, 0};
        of_[leaf.term] = own(leaf.term);
        if (leaf.input < 0) fill(own(leaf.term), e_.tile_, leaf.scalar < 0 ? leaf.constant : frame.scalars[leaf.scalar]);
      }
    }

    // Returns the last term's, which an instruction puts at `into` unless that is null.
    INLINE const float* compute(const Cursor& cursor, float* into) {
      for (const Leaf& leaf : e_.leaves_)
        if (leaf.input >= 0) fetch(leaf.term, static_cast<const float*>(frame_.args[leaf.input]) + cursor.offsets[leaf.input], cursor.block(leaf.input));
      const Index size = cursor.block(0).size();
      for (const Instruction& step : e_.instructions_) {
        float* to = into && step.term == e_.last_term_ ? into : own(step.term);
        step.primitive(of_[step.operands[0]], of_[step.operands[1]], of_[step.operands[2]], to, size);
        of_[step.term] = to;
      }
      return of_[e_.last_term_];
    }

   private:
    float* own(Index term) { return memory_ + term * e_.tile_; }

    // A broadcast input often has the same values as on the tile before.
    INLINE void fetch(Index term, const float* from, const Block& block) {
      of_[term] = block.is_flat() ? from : own(term);
      auto& held = held_[term];
      if (block.is_flat() || (held.from == from && held.rows >= block.rows && held.width == block.width)) return;
      copy(from, block, own(term), {block.rows, block.width, block.width, 1});
      held = {from, block.rows, block.width};
    }

    const Expression& e_;
    const Frame& frame_;
    const float* of_[kMaxTerms + 2];
    struct {
      const float* from;
      Index rows, width;
    } held_[kMaxTerms + 2];
    alignas(64) float memory_[kTermFloats];
  };

  void read_terms(const Parameters& p) {
    Index count = 0;
    for (const Term& term : p.terms) {
      const Index position = term.primitive == "constant" ? -1 : Index(term.number);
      if (term.operands.empty()) {
        const bool is_input = term.primitive == "input";
        require(!is_input || (position >= 0 && position < arrays_ - 1), "a term reads an input that is not there");
        leaves_.push_back({count++, is_input ? position : -1, is_input ? -1 : position, float(term.number)});
        continue;
      }
      Instruction step{find_primitive(term.primitive), count, {}};
      require(step.primitive, "unknown primitive");
      for (std::size_t i = 0; i < 3; ++i) step.operands[i] = term.operands[std::min(i, term.operands.size() - 1)];
      for (Index operand : step.operands) require(operand >= 0 && operand < count, "a term comes before its operand");
      instructions_.push_back(step), ++count;
    }
    if (adds_ && p.reduction.empty()) {  // the result's old values are one more input
      leaves_.push_back({count, arrays_ - 1, -1, 0});
      instructions_.push_back({find_primitive("add"), count + 1, {count, count - 1, count}});
      count += 2;
    }
    last_term_ = count - 1;
  }

  void cut_tiles(const Parameters& p) {
    const Index rank = p.shape.size(), width = p.shape[rank - 1], height = p.shape[rank - 2];
    const Index most = std::min(kMaxTile, kTermFloats / (last_term_ + 1) / kLine * kLine);
    // An array whose adjacent values run down the tile needs several rows to use its cache lines.
    auto runs_down = [&](const std::vector<Index>& s) { return std::abs(s[rank - 1]) > 1 && s[rank - 2] && std::abs(s[rank - 2]) < std::abs(s[rank - 1]); };
    const bool transposes = std::any_of(p.strides.begin(), p.strides.end(), runs_down);
    const Index widest = transposes ? std::max(most / std::min<Index>(height, 2 * kLine) / kLine, Index{1}) * kLine : most;
    const Index across = width <= widest ? width : round_up(ceil_div(width, ceil_div(width, widest)), kLine);
    const Index fitting = most / across, down = std::min(height, fitting > kLine ? fitting / kLine * kLine : fitting);
    tile_ = round_up(across * down, kLine);
    Index elements = 1;
    for (bool reduced : {false, true})
      for (Index i = 0; i < rank; ++i) {
        require(p.shape[i] > 0, "an axis is empty");
        if (reduced != (p.strides.back()[i] == 0 && p.shape[i] > 1)) continue;
        const Index tile = i == rank - 1 ? across : i == rank - 2 ? down : 1;
        Axis axis{p.shape[i], tile, ceil_div(p.shape[i], tile), {}};
        for (Index array = 0; array < arrays_; ++array) axis.strides[array] = p.strides[array][i];
        if (i >= rank - 2) (i == rank - 1 ? last_axis_ : row_axis_) = axes_.size();
        (reduced ? reduced_tiles_ : kept_tiles_) *= axis.count, elements *= axis.size;
        axes_.push_back(axis);
      }
    const Index work = elements * (1 + instructions_.size()) / 2;
    threads_ = work < kParallelWork ? 1 : p.threads;
    // Too few results to share out: each is reduced in parts, which meet in scratch memory.
    if (threads_ > 1 && kept_tiles_ < 4 * threads_) parts_ = std::min(reduced_tiles_, threads_);
    if (parts_ > 1) scratch_bytes = kept_tiles_ * parts_ * tile_ * sizeof(double);
    pieces = threads_ == 1 ? 1 : kept_tiles_ * parts_;
  }

  void map(const Frame& frame, Crew crew) const {
    const Range mine = Range{0, kept_tiles_}.piece(crew.number, crew.count);
    Cursor cursor(*this, mine.begin);
    Values values(*this, frame);
    const Index result = arrays_ - 1;
    for (Index tile = mine.begin; tile < mine.end; ++tile, cursor.advance()) {
      const Block block = cursor.block(result);
      float* out = frame[at_.out] + cursor.offsets[result];
      if (instructions_.empty() && leaves_.back().input >= 0) {
        const Index input = leaves_.back().input;
        copy(static_cast<const float*>(frame.args[input]) + cursor.offsets[input], cursor.block(input), out, block);
      } else if (const float* found = values.compute(cursor, block.is_flat() ? out : nullptr); found != out) {
        copy(found, {block.rows, block.width, block.width, 1}, out, block);
      }
    }
  }

  // The part of a tile that is left after the reduction.
  static Block results_of(Block tile) { return {tile.down ? tile.rows : 1, tile.across ? tile.width : 1, tile.down, tile.across}; }

  template <class Reduction>
  void reduce(const Frame& frame, Crew crew) const {
    const Range mine = Range{0, kept_tiles_ * parts_}.piece(crew.number, crew.count);
    double own[kMaxTile], *shared = static_cast<double*>(frame.scratch);
    Values values(*this, frame);
    const Index result = arrays_ - 1;
    for (Index piece = mine.begin; piece < mine.end; ++piece) {
      const Range tiles = Range{0, reduced_tiles_}.piece(piece % parts_, parts_);
      Cursor cursor(*this, piece / parts_ * reduced_tiles_ + tiles.begin);
      const Block kept = results_of(cursor.block(result));
      float* out = frame[at_.out] + cursor.offsets[result];
      double* totals = parts_ > 1 ? shared + piece * tile_ : own;
      std::fill_n(totals, kept.size(), Reduction::kNeutral);
      for (Index tile = tiles.begin; tile < tiles.end; ++tile, cursor.advance())
        fold<Reduction>(values.compute(cursor, nullptr), cursor.block(result), totals);
      if (parts_ == 1) put(totals, out, kept);
    }
    if (parts_ == 1) return;
#pragma omp barrier
    for (Index tile = crew.number; tile < kept_tiles_; tile += crew.count) {
      const Cursor cursor(*this, tile * reduced_tiles_);
      const Block kept = results_of(cursor.block(result));
      double* totals = shared + tile * parts_ * tile_;
      for (Index part = 1; part < parts_; ++part)
        for (Index i = 0; i < kept.size(); ++i) totals[i] = Reduction::combine(totals[i], totals[part * tile_ + i]);
      put(totals, frame[at_.out] + cursor.offsets[result], kept);
    }
  }

  template <class Reduction>
  static void fold(const float* values, Block tile, double* totals) {
    if (tile.across) {
      for (Index row = 0; row < tile.rows; ++row, values += tile.width, totals += tile.down ? tile.width : 0)
        for (Index i = 0; i < tile.width; ++i) totals[i] = Reduction::combine(totals[i], double(values[i]));
      return;
    }
    if (!tile.down) tile = {1, tile.size(), 0, 0};
    const Index whole = tile.width / (2 * kLanes) * (2 * kLanes);
    for (Index row = 0; row < tile.rows && whole; ++row)
      totals[row] = Reduction::combine(totals[row], Reduction::of_vectors(values + row * tile.width, whole));
    for (Index i = whole; i < tile.width; ++i)
      for (Index row = 0; row < tile.rows; ++row) totals[row] = Reduction::combine(totals[row], double(values[row * tile.width + i]));
  }

  void put(const double* totals, float* out, const Block& kept) const {
    auto put_row = [adds = adds_, divisor = divisor_](const double* from, float* to, Index count, Index step) INLINE_LAMBDA {
      for (Index i = 0; i < count; ++i) {
        const float value = divisor == 1 ? from[i] : from[i] / divisor;
        to[i * step] = adds ? to[i * step] + value : value;
      }
    };
    if (kept.is_flat()) return put_row(totals, out, kept.size(), 1);
    for (Index row = 0; row < kept.rows; ++row) put_row(totals + row * kept.width, out + row * kept.down, kept.width, kept.across);
  }

  const Operands at_;
  std::vector<Axis> axes_;
  std::vector<Leaf> leaves_;
  std::vector<Instruction> instructions_;
  void (Expression::*reduce_)(const Frame&, Crew) const;
  Index starts_[kMaxInputs + 1], arrays_, last_term_, row_axis_, last_axis_, tile_;
  Index kept_tiles_ = 1, reduced_tiles_ = 1, parts_ = 1, threads_;
  bool adds_;
  double divisor_;
};

}  // namespace

RoutinePtr expression(const std::string& name, Given& given) {
  return name == "expression" ? std::make_shared<Expression>(given) : nullptr;
}

}  // namespace addback::ISA
