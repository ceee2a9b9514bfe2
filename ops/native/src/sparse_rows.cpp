// Weighted sums of the rows of a table: products with a CSR matrix, and lookups with their gradients.
#include "entries.h"
#include "lines.h"
#include "positions.h"
#include "sorting.h"

namespace addback::ISA {
namespace {

struct Term {
  const float* row;
  float weight;
};

template <class To, class From>
INLINE To bits_as(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// out = or += the sum of term(0) to term(count - 1): float32 within runs, float64 across them.
template <class Terms>
INLINE void sum_rows(Terms term, Index count, Index width, float* out, bool adds) {
  if (width == 1) {
    double sum = 0;
    for (Index i = 0; i < count; ++i) sum += term(i).weight * *term(i).row;
    *out = adds ? *out + sum : sum;
    return;
  }
  const auto stripe = [&](auto vectors, Index c, auto lanes) INLINE_LAMBDA {
    Vec sums[vectors()];
    const auto sum_run = [&](Index begin, Index end) INLINE_LAMBDA {
      for (Vec& sum : sums) sum = Vec{};
      for (Index i = begin; i < end; ++i) {
        const Term next = term(i);
        for (int v = 0; v < vectors(); ++v) sums[v] += next.weight * load(next.row + c + v * kLanes, lanes);
      }
    };
    if (count <= kRun) {
      sum_run(0, count);
    } else {
      double totals[vectors() * kLanes] = {};
      for (Index begin = 0; begin < count; begin += kRun) {
        sum_run(begin, std::min(begin + kRun, count));
        for (int i = 0; i < vectors() * kLanes; ++i) totals[i] += sums[i / kLanes][i % kLanes];
      }
      for (int i = 0; i < vectors() * kLanes; ++i) sums[i / kLanes][i % kLanes] = totals[i];
    }
    for (int v = 0; v < vectors(); ++v) store_or_add(out + c + v * kLanes, sums[v], lanes, adds);
  };
  Index c = 0;
  for (; c + 4 * kLanes <= width; c += 4 * kLanes) stripe(std::integral_constant<int, 4>(), c, Whole{});
  for_vectors(c, width, [&](Index at, auto lanes) INLINE_LAMBDA { stripe(std::integral_constant<int, 1>(), at, lanes); });
}

// As `sorted`, for keys up to `largest`. Many entries are dealt into buckets by their highest bits,
// and each thread then sorts whole buckets.
const Entry* sorted_in_parallel(Entry* entries, Entry* spare, Index count, Index largest) {
  const Index threads = omp_get_max_threads(), most_buckets = std::min<Index>(count / 2048, 1024);
  if (threads == 1 || most_buckets < 4) return sorted(entries, spare, count);
  int shift = 0;
  while (largest >> shift >= most_buckets) ++shift;
  const Index buckets = (largest >> shift) + 1, pieces = std::min(threads, most_buckets), stride = round_up(buckets, 8);
  const auto for_pieces = [&](auto body) {
    parallel_for(pieces, kParallelWork, [&](Index begin, Index end) {
      for (Index piece = begin; piece < end; ++piece) {
        const Range share = Range{0, count}.piece(piece, pieces);
        for (Index i = share.begin; i < share.end; ++i) body(piece * stride + (Index{key_of(entries[i])} >> shift), entries[i]);
      }
    });
  };
  std::vector<Index> places(pieces * stride), starts(buckets + 1);
  for_pieces([&](Index bucket, Entry) { ++places[bucket]; });
  for (Index bucket = 0, total = 0; bucket < buckets; starts[++bucket] = total)
    for (Index piece = 0; piece < pieces; ++piece) total += std::exchange(places[piece * stride + bucket], total);
  for_pieces([&](Index bucket, Entry entry) { spare[places[bucket]++] = entry; });
#pragma omp parallel for schedule(dynamic)
  for (Index bucket = 0; bucket < buckets; ++bucket) {
    const Index start = starts[bucket], size = starts[bucket + 1] - start;
    if (sorted(spare + start, entries + start, size) != spare + start) std::copy_n(entries + start, size, spare + start);
  }
  return spare;
}

// `out` gets one row for each key: the sum of term(position) over its entries, in a fixed order.
// For rows of one element, a term may be a float. Entries with the key `form.extent` are left out.
// `unsorted` has room for as many again.
template <class Terms>
void sum_by_key(Entry* unsorted, Index count, const Form& form, Sparse& out, Terms term) {
  const Entry* entries = sorted_in_parallel(unsorted, unsorted + count, count, form.extent);
  const Index kept = std::lower_bound(entries, entries + count, entry_of(form.extent, 0)) - entries, width = form.width;
  const Index pieces = std::min<Index>(ceil_div(kept, 64), 512);
  const auto starts_row = [=](Index i) INLINE_LAMBDA { return i == 0 || key_of(entries[i]) != key_of(entries[i - 1]); };
  std::vector<Index> rows_before(pieces + 1);
  parallel_for(pieces, kept, [&](Index begin, Index end) {
    for (Index piece = begin; piece < end; ++piece) {
      const Range share = Range{0, kept}.piece(piece, pieces);
      Index rows = 0;
      for (Index i = share.begin; i < share.end; ++i) rows += starts_row(i);
      rows_before[piece + 1] = rows;
    }
  });
  for (Index piece = 0; piece < pieces; ++piece) rows_before[piece + 1] += rows_before[piece];
  out.resize(rows_before[pieces], width * sizeof(float));
  if (!kept) return;
  parallel_for(pieces, kept * (width + 4), [&](Index begin, Index end) {
    Index first = Range{0, kept}.piece(begin, pieces).begin;
    while (first < kept && !starts_row(first)) ++first;
    if constexpr (std::is_same_v<decltype(term(0)), float>) {  // most rows have one term or two, so a loop over each row's would be mispredicted
      Index row = rows_before[begin] - 1, last = Range{0, kept}.piece(end - 1, pieces).end;
      while (first < last && last < kept && !starts_row(last)) ++last;
      Index* const keys = out.keys;
      float* const sums = out.values;
      for (double sum = 0; first < last; ++first) {
        const bool starts = starts_row(first);
        sum = (starts ? 0 : sum) + term(position_of(entries[first])), row += starts;
        keys[row] = key_of(entries[first]), sums[row] = sum;
      }
    } else {
      for (Index row = rows_before[begin], last = first; row < rows_before[end]; ++row, first = last) {
        while (++last < kept && !starts_row(last)) {}
        if (last + kAhead < kept) prefetch_row(term(position_of(entries[last + kAhead])).row, width);
        out.keys[row] = key_of(entries[first]);
        sum_rows([=](Index i) INLINE_LAMBDA { return term(position_of(entries[first + i])); }, last - first, width, out.values + row * width, false);
      }
    }
  });
}

struct ProductParameters : Fields {
  Index NAMED(rows), NAMED(columns);  // of the CSR matrix
  Form NAMED(table);
  bool NAMED(is_sparse);  // the table
};

// matrix @ table.
struct Product : Routine {
  struct Parameters : ProductParameters {
    bool NAMED(adds);
  };
  struct Operands : Fields {
    SparseInput NAMED(matrix);
    Operand<const void> NAMED(table);
    Output NAMED(out);
  };

  explicit Product(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Sparse& matrix = *frame[at_.matrix];
    const Table table(frame[at_.table], p_.is_sparse, p_.table);
    const Index columns = p_.columns, width = table.width, cost = matrix.count + p_.rows;
    // The first row of a share, where a row and an entry each cost one.
    const auto row_at = [&](Index spent) {
      Index low = 0, high = p_.rows;
      while (low < high) {
        const Index row = (low + high) / 2;
        row + rank_of(matrix, row * columns) < spent ? low = row + 1 : high = row;
      }
      return low;
    };
    parallel_for(cost, cost * (width + 4), [&](Index begin, Index end) {
      thread_local std::vector<Term> room;
      Index row = row_at(begin), at = rank_of(matrix, row * columns);
      for (const Index last = row_at(end); row < last; ++row) {
        const Index stop = rank_of(matrix, (row + 1) * columns, at);
        if (Index(room.size()) < stop - at) room.resize(stop - at);
        Term* const terms = room.data();
        Index count = 0;
        for (; at < stop; ++at)
          if (const float* found = table[matrix.keys[at] - row * columns]) prefetch_row(found, width), terms[count++] = {found, matrix.values[at]};
        sum_rows([=](Index i) INLINE_LAMBDA { return terms[i]; }, count, width, frame[at_.out] + row * width, p_.adds);
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

// matrix.T @ table, as the rows that have a term.
struct TransposedProduct : Routine {
  struct Parameters : ProductParameters {
    Form NAMED(result);
  };
  struct Operands : Fields {
    SparseInput NAMED(matrix);
    Operand<const void> NAMED(table);
    SparseOutput NAMED(out);
  };

  explicit TransposedProduct(Given& given) : p_{given}, at_{given} { require(p_.columns >> 32 == 0, "a column needs over 32 bits"); }

  void run(const Frame& frame) const override {
    const Sparse& matrix = *frame[at_.matrix];
    const Table table(frame[at_.table], p_.is_sparse, p_.table);
    const Index count = matrix.count, columns = p_.columns;
    if (count >> 32) throw BadData("lhs stores " + std::to_string(count) + " elements, over the limit of 2**32");
    const std::unique_ptr<Entry[]> entries(new Entry[2 * count]);
    const auto for_entries = [&](auto position) {
      parallel_for(count, 4 * count, [&](Index begin, Index end) {
        const float* source = nullptr;
        for (Index i = begin, start = -columns; i < end; ++i) {
          const Index key = matrix.keys[i];
          if (key >= start + columns) start = key - key % columns, source = table[key / columns];
          entries[i] = source ? entry_of(key - start, position(i, source)) : entry_of(columns, 0);
        }
      });
    };
    if (table.width == 1) {  // the term itself travels in the place of its position
      for_entries([&](Index i, const float* source) INLINE_LAMBDA { return bits_as<std::uint32_t>(matrix.values[i] * *source); });
      return sum_by_key(entries.get(), count, p_.result, *frame[at_.out],
                        [](std::uint32_t bits) INLINE_LAMBDA { return bits_as<float>(bits); });
    }
    const std::unique_ptr<Term[]> terms(new Term[count]);
    for_entries([&](Index i, const float* source) INLINE_LAMBDA { return terms[i] = {source, matrix.values[i]}, i; });
    sum_by_key(entries.get(), count, p_.result, *frame[at_.out], [terms = terms.get()](Index i) INLINE_LAMBDA { return terms[i]; });
  }

  const Parameters p_;
  const Operands at_;
};

struct LookupParameters : Positions {
  Index NAMED(count);
  Form NAMED(table);
};

// Rows of a row-sparse table, with zeros for those that it does not store.
struct Lookup : Routine {
  struct Parameters : LookupParameters {
    bool NAMED(adds);
  };
  struct Operands : Fields {
    NumbersInput NAMED(indices);
    SparseInput NAMED(table);
    Output NAMED(out);
  };

  explicit Lookup(Given& given) : p_{given}, at_{given} { scratch_bytes = p_.count * sizeof(float*); }

  void run(const Frame& frame) const override {
    const Table table(frame[at_.table], true, p_.table);
    const float** rows = static_cast<const float**>(frame.scratch);
    p_.resolve(frame[at_.indices], p_.count, [=](Index i, Index row) { rows[i] = table[row]; });
    parallel_for(p_.count, p_.count * (table.width + kLine), [&, width = table.width, adds = p_.adds](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        if (i + kAhead < end && rows[i + kAhead]) prefetch_row(rows[i + kAhead], width);
        float* out = frame[at_.out] + i * width;
        if (rows[i]) put_row(out, rows[i], width, adds);
        else if (!adds) std::fill_n(out, width, 0);
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

// The gradient of a table, as the rows that were looked up.
struct LookupGradient : Routine {
  struct Operands : Fields {
    Input NAMED(grad);
    NumbersInput NAMED(indices);
    SparseOutput NAMED(out);
  };

  explicit LookupGradient(Given& given) : p_{given}, at_{given} {
    require(std::max(p_.size, p_.count) >> 32 == 0, "a position needs over 32 bits");
    scratch_bytes = 2 * p_.count * sizeof(Entry);
  }

  void run(const Frame& frame) const override {
    Entry* entries = static_cast<Entry*>(frame.scratch);
    p_.resolve(frame[at_.indices], p_.count, [=](Index i, Index row) { entries[i] = entry_of(row, i); });
    sum_by_key(entries, p_.count, p_.table, *frame[at_.out],
               [grad = frame[at_.grad], width = p_.table.width](Index i) INLINE_LAMBDA { return Term{grad + i * width, 1}; });
  }

  const LookupParameters p_;
  const Operands at_;
};

// The sum of squares of each stored row.
struct RowSquares : Routine {
  struct Operands : Fields {
    SparseInput NAMED(data);
    SparseOutput NAMED(out);
  };

  explicit RowSquares(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Sparse& data = *frame[at_.data];
    Sparse& out = *frame[at_.out];
    resize_like(out, data, 1);
    parallel_for(data.count, data.count * p_.width, [values = data.values, sums = out.values, width = p_.width](Index begin, Index end) {
      const auto square = [=](Index at, auto lanes) INLINE_LAMBDA { return load(values + at, lanes) * load(values + at, lanes); };
      for (Index i = begin; i < end; ++i) sums[i] = Row{i * width, width}.sum(square)[0];
    });
  }

  const Form p_;
  const Operands at_;
};

}  // namespace

RoutinePtr sparse_rows(const std::string& name, Given& given) {
  if (name == "sparse_product") return std::make_shared<Product>(given);
  if (name == "sparse_transposed_product") return std::make_shared<TransposedProduct>(given);
  if (name == "sparse_lookup") return std::make_shared<Lookup>(given);
  if (name == "sparse_lookup_gradient") return std::make_shared<LookupGradient>(given);
  if (name == "sparse_row_squares") return std::make_shared<RowSquares>(given);
  return nullptr;
}

}  // namespace addback::ISA
