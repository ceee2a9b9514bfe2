// Dense routines on sparse tensors. A routine is made for one size, and the number of entries
// varies, so each thread runs it on one block of that size after another.
#include "entries.h"

namespace addback::ISA {
namespace {

constexpr Index kMaxArrays = 8;

// One thread's room for a block of each array.
class Blocks {
 public:
  Blocks(Index arrays, Index size) : stride_(skewed(size)) {
    thread_local std::vector<float> room;
    room.resize(std::max<Index>(room.size(), arrays * stride_));
    start_ = room.data();
  }
  float* operator[](Index array) const { return start_ + array * stride_; }

 private:
  Index stride_;
  float* start_;
};

// An elementwise routine on the values of inputs that have the same keys.
struct OnValues : Routine {
  struct Parameters : Fields {
    RoutinePtr NAMED(routine);
    Index NAMED(block), NAMED(width);
  };
  struct Operands : Fields {
    Operand<const Sparse, Presence::kList> NAMED(inputs);
    SparseOutput NAMED(out);
  };

  explicit OnValues(Given& given) : p_{given}, at_{given} {
    require(at_.out.position < kMaxArrays && !p_.routine->scratch_bytes, "too many inputs, or a routine with scratch");
  }

  void run(const Frame& frame) const override {
    const Index inputs = at_.out.position, block = p_.block;
    Sparse& out = *frame[at_.out];
    resize_like(out, *frame[at_.inputs], p_.width);
    const Index size = out.count * p_.width;
    parallel_for(ceil_div(size, block), 2 * size, [&](Index begin, Index end) {
      for (Index first = begin * block; first < end * block; first += block) {
        void* args[kMaxArrays];
        for (Index i = 0; i <= inputs; ++i) args[i] = static_cast<const Sparse*>(frame.args[i])->values + first;
        const Index rest = size - first;
        if (rest >= block) {
          p_.routine->run({args, nullptr, frame.scalars});
          continue;
        }
        const Blocks last(inputs + 1, block);
        for (Index i = 0; i < inputs; ++i) std::fill(std::copy_n(static_cast<float*>(args[i]), rest, last[i]), last[i] + block, 1), args[i] = last[i];
        args[inputs] = last[inputs];
        p_.routine->run({args, nullptr, frame.scalars});
        std::copy_n(last[inputs], rest, out.values + first);
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

// An optimizer's step on the rows that the gradient stores. The routine reads the weight, the
// gradient and the states, and writes the weight and the states, each `block_rows` rows.
struct LazyUpdate : Routine {
  struct Parameters : Form {
    RoutinePtr NAMED(routine);
    Index NAMED(block_rows), NAMED(arrays);
    bool NAMED(is_sparse);  // the weight and the states are row-sparse
    Index NAMED(fills_from);  // with so many rows they get all, after which none has to be moved
  };
  struct Operands : Fields {
    SparseInput NAMED(grad);
    Operand<void, Presence::kList> NAMED(updated);  // the weight, then the states
  };

  explicit LazyUpdate(Given& given) : p_{given}, at_{given} { require(p_.arrays < kMaxArrays, "too many states"); }

  void run(const Frame& frame) const override {
    const Sparse& grad = *frame[at_.grad];
    const Index width = p_.width, arrays = p_.arrays, rows = p_.block_rows;
    void* const* updated = frame.args + at_.updated.position;
    const Sparse* stored = p_.is_sparse ? with_common_keys(updated, grad) : nullptr;
    float* tables[kMaxArrays];
    for (Index a = 0; a < arrays; ++a) tables[a] = p_.is_sparse ? static_cast<Sparse*>(updated[a])->values : static_cast<float*>(updated[a]);

    parallel_for(ceil_div(grad.count, rows), grad.count * (width + kLine) * arrays, [&](Index begin, Index end) {
      const Blocks blocks(arrays + 1, rows * width);
      void* args[2 * kMaxArrays];
      args[1] = blocks[arrays];
      for (Index a = 0; a < arrays; ++a) args[a + (a > 0)] = args[arrays + 1 + a] = blocks[a];
      std::vector<Index> found(stored ? rows : 0);
      for (Index first = begin * rows, rank = 0; first < end * rows; first += rows) {
        const Index count = std::min(rows, grad.count - first);
        for (Index i = 0; stored && i < count; ++i) found[i] = rank = rank_of(*stored, grad.keys[first + i], rank);
        const Index* places = stored ? found.data() : grad.keys + first;
        const Index known = stored ? count : grad.count - first;
        std::copy_n(grad.values + first * width, count * width, blocks[arrays]);
        for (Index a = 0; a < arrays; ++a) {
          const float* table = tables[a];
          float* block = blocks[a];
          for (Index i = 0; width == 1 && i < count; ++i) block[i] = table[places[i]];
          for (Index i = 0; width > 1 && i < count; ++i) {
            if (i + kAhead < known) prefetch_row(table + places[i + kAhead] * width, width);
            put_row(block + i * width, table + places[i] * width, width, false);
          }
        }
        for (Index a = 0; a <= arrays; ++a) std::fill(blocks[a] + count * width, blocks[a] + rows * width, 1);
        p_.routine->run({args, nullptr, frame.scalars});
        for (Index a = 0; a < arrays; ++a) {
          float* table = tables[a];
          const float* block = blocks[a];
          for (Index i = 0; width == 1 && i < count; ++i) table[places[i]] = block[i];
          for (Index i = 0; width > 1 && i < count; ++i) put_row(table + places[i] * width, block + i * width, width, false);
        }
      }
    });
  }

  // Gives the arrays the same keys, the gradient's among them. Returns one of them, or null if they have all.
  const Sparse* with_common_keys(void* const* updated, const Sparse& grad) const {
    const auto array = [=](Index a) -> Sparse& { return *static_cast<Sparse*>(updated[a]); };
    Sparse& weight = array(0);
    merge(weight, grad, p_, false);
    for (Index a = 1; a < p_.arrays; ++a) merge(weight, array(a), p_, false);
    for (Index a = 0; a < p_.arrays; ++a) weight.count >= p_.fills_from ? store_all_rows(array(a)) : merge(array(a), weight, p_, false);
    return weight.count < p_.extent ? &weight : nullptr;
  }

  void store_all_rows(Sparse& x) const {
    if (x.count == p_.extent) return;
    Sparse all;
    all.resize(p_.extent, p_.width * sizeof(float));
    fill_in_parallel(all.values, p_.extent * p_.width, 0);
    for (Index key = 0; key < p_.extent; ++key) all.keys[key] = key;
    merge(all, x, p_, true);
    x.swap(all);
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr sparse_blocks(const std::string& name, Given& given) {
  if (name == "sparse_on_values") return std::make_shared<OnValues>(given);
  if (name == "sparse_lazy_update") return std::make_shared<LazyUpdate>(given);
  return nullptr;
}

}  // namespace addback::ISA
