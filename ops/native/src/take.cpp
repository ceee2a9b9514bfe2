// Takes rows of memory shaped (outer, size, inner), which gives (outer, count, inner).
#include "lines.h"
#include "positions.h"
#include "sorting.h"
#include "writing.h"

namespace addback::ISA {
namespace {

struct Parameters : Positions {
  Index NAMED(outer), NAMED(count), NAMED(inner);
  bool NAMED(adds);
};

constexpr Index kAhead = 12;  // rows lie anywhere, so the start of each is fetched this many rows early
constexpr Index kFetched = 4 * kLine;

struct Take : Routine {
  struct Operands : Fields {
    Input NAMED(data);
    NumbersInput NAMED(indices);
    Output NAMED(out);
  };

  explicit Take(Given& given) : p_{given}, at_{given} {
    scratch_bytes = p_.count * sizeof(Index);
    pieces = p_.outer * p_.count * p_.inner;
  }

  void run(const Frame& frame) const override {
    Index* rows = static_cast<Index*>(frame.scratch);
    p_.resolve(frame[at_.indices], p_.count, [=](Index i, Index row) { rows[i] = row; });
    parallel_for(pieces, pieces, [&](Index at, Index end) {
      const Index count = p_.count, inner = p_.inner, table_size = p_.size * inner;
      const bool adds = p_.adds;
      const float* table = frame[at_.data] + at / inner / count * table_size;
      float* out = frame[at_.out];
      for (Index i = at / inner % count, column = at % inner; at < end; column = 0) {
        const float* row = table + rows[i] * inner + column;
        const Index width = std::min(inner - column, end - at);
        if (width == 1) {
          out[at] = adds ? out[at] + *row : *row;
        } else {
          if (i + kAhead < count) prefetch(table + rows[i + kAhead] * inner, std::min(inner, kFetched));
          for_vectors(0, width, [&](Index c, auto lanes) INLINE_LAMBDA { store_or_add(out + at + c, load(row + c, lanes), lanes, adds); });
        }
        at += width;
        if (++i == count) i = 0, table += table_size;
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

// The indices are sorted, so that one thread sums all the terms of an element, in a fixed order.
struct TakeBackward : Routine {
  struct Operands : Fields {
    Input NAMED(grad);
    NumbersInput NAMED(indices);
    Output NAMED(out);
  };

  explicit TakeBackward(Given& given) : p_{given}, at_{given} {
    require(std::max(p_.size, p_.count) >> 32 == 0, "a position needs over 32 bits");
    scratch_bytes = 2 * p_.count * sizeof(Entry);
  }

  void run(const Frame& frame) const override {
    const Index count = p_.count, inner = p_.inner;
    Entry* unsorted = static_cast<Entry*>(frame.scratch);
    p_.resolve(frame[at_.indices], count, [=](Index i, Index row) { unsorted[i] = entry_of(row, i); });
    const Entry* entries = sorted(unsorted, unsorted + count, count);
    if (!p_.adds) fill_in_parallel(frame[at_.out], p_.outer * p_.size * inner, 0);

    constexpr Index kRows = 32, kColumns = 256;
    const Index shares = ceil_div(count, kRows), stripes = ceil_div(inner, kColumns);
    parallel_for(p_.outer * stripes * shares, p_.outer * count * inner, [&](Index begin, Index end) {
      for (Index piece = begin; piece < end; ++piece) {
        const Index outer = piece / shares / stripes;
        add_rows(frame[at_.grad] + outer * count * inner, frame[at_.out] + outer * p_.size * inner, entries,
                 Range{0, count}.piece(piece % shares, shares), Range{0, inner}.piece(piece / shares % stripes, stripes));
      }
    });
  }

  // For each row whose first entry is in `share`.
  void add_rows(const float* grad, float* out, const Entry* entries, Range share, Range columns) const {
    const Index count = p_.count, inner = p_.inner, fetched = std::min(columns.size(), kFetched);
    Index first = share.begin;
    while (first > 0 && first < share.end && key_of(entries[first]) == key_of(entries[first - 1])) ++first;
    for (Index last = first; first < share.end; first = last) {
      while (last < count && key_of(entries[last]) == key_of(entries[first])) ++last;
      if (last + kAhead < count) {
        prefetch(grad + position_of(entries[last + kAhead]) * inner + columns.begin, fetched);
        prefetch(out + key_of(entries[last + kAhead]) * inner + columns.begin, fetched);
      }
      float* row = out + key_of(entries[first]) * inner;
      for_vectors(columns.begin, columns.end, [&](Index c, auto lanes) INLINE_LAMBDA {
        const auto term = [=](Index i, auto) INLINE_LAMBDA { return load(grad + position_of(entries[i]) * inner + c, lanes); };
        const Column<decltype(lanes)> terms{first, last - first, 1, lanes};
        store_or_add(row + c, terms.size == 1 ? term(first, lanes) : terms.sum(term), lanes, true);
      });
    }
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr take(const std::string& name, Given& given) {
  if (name == "take") return std::make_shared<Take>(given);
  if (name == "take_backward") return std::make_shared<TakeBackward>(given);
  return nullptr;
}

}  // namespace addback::ISA
