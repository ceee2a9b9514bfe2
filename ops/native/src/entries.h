// Finding, copying and merging the entries of sparse tensors. An entry is `width` floats under a key.
#pragma once

#include <vector>

#include "crew.h"
#include "sparse.h"
#include "writing.h"

namespace addback::ISA {

using SparseInput = Operand<const Sparse>;
using SparseOutput = Operand<Sparse>;

// Keys run from 0 to `extent`.
struct Form : Fields {
  Index NAMED(extent), NAMED(width);
};

constexpr Index kAhead = 12;  // rows lie anywhere, so each is fetched this many rows early

// The floats of a row that are worth fetching early. The processor's own prefetcher does the rest.
INLINE void prefetch_row(const float* row, Index width) { prefetch(row, std::min(width, 4 * kLine)); }

INLINE void put_row(float* to, const float* from, Index width, bool adds) {
  Index c = 0;
  for (; c + kLanes <= width; c += kLanes) store_or_add(to + c, load(from + c), Whole{}, adds);
  for (; c < width; ++c) to[c] = adds ? to[c] + from[c] : from[c];
}

// How many keys are below `key`, given that those before `first` are. A near one is found quickly.
INLINE Index rank_of(const Sparse& x, Index key, Index first = 0) {
  Index step = 1;
  while (first + step <= x.count && x.keys[first + step - 1] < key) first += step, step *= 2;
  return std::lower_bound(x.keys + first, x.keys + std::min(first + step - 1, x.count), key) - x.keys;
}

// The rows of a dense or a row-sparse tensor.
struct Table {
  const float* values;
  const Sparse* sparse;  // null if every row is stored
  Index width;

  Table(const void* operand, bool is_sparse, const Form& form) : width(form.width) {
    const auto* given = static_cast<const Sparse*>(operand);
    values = is_sparse ? given->values : static_cast<const float*>(operand);
    sparse = is_sparse && given->count < form.extent ? given : nullptr;
  }

  // Null for a row that is not stored.
  INLINE const float* operator[](Index row) const {
    if (!sparse) return values + row * width;
    const Index* found = std::lower_bound(sparse->keys, sparse->keys + sparse->count, row);
    return found < sparse->keys + sparse->count && *found == row ? values + (found - sparse->keys) * width : nullptr;
  }
};

inline void resize_like(Sparse& out, const Sparse& model, Index width) {
  if (&out == &model) return;
  out.resize(model.count, width * sizeof(float));
  parallel_for(model.count, 2 * model.count, [&](Index begin, Index end) { std::copy(model.keys + begin, model.keys + end, out.keys + begin); });
}

// `target` gets every key of `source`, with zeros. With `adds`, the source's values are then added.
inline void merge(Sparse& target, const Sparse& source, const Form& form, bool adds) {
  const Index width = form.width, count = source.count;
  const bool is_full = target.count == form.extent;
  if (!adds && (is_full || (target.count == count && std::equal(source.keys, source.keys + count, target.keys)))) return;

  // For each key of the source: how many of the target's are below it, and how many new ones.
  std::vector<Index> ranks(count), new_before(count + 1);
  parallel_for(count, 8 * count, [&](Index begin, Index end) {
    for (Index i = begin, rank = 0; i < end; ++i) {
      ranks[i] = rank = is_full ? source.keys[i] : rank_of(target, source.keys[i], rank);
      new_before[i + 1] = !is_full && (rank == target.count || target.keys[rank] != source.keys[i]);
    }
  });
  for (Index i = 0; i < count; ++i) new_before[i + 1] += new_before[i];

  if (new_before[count]) {
    Sparse wider;
    wider.resize(target.count + new_before[count], width * sizeof(float));
    parallel_for(target.count, target.count * (width + 2), [&](Index at, Index end) {
      Index i = std::upper_bound(ranks.begin(), ranks.end(), at) - ranks.begin();
      while (at < end) {  // one run of entries, up to the next key of the source
        while (i < count && ranks[i] <= at) ++i;
        const Index stop = i < count ? std::min(ranks[i], end) : end, to = at + new_before[i];
        std::copy(target.keys + at, target.keys + stop, wider.keys + to);
        put_row(wider.values + to * width, target.values + at * width, (stop - at) * width, false);
        at = stop;
      }
    });
    target.swap(wider);
  } else if (!adds) {
    return;
  }
  parallel_for(count, count * (width + 2), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index at = ranks[i] + new_before[i];
      const bool is_new = new_before[i + 1] > new_before[i];
      if (is_new) target.keys[at] = source.keys[i];
      if (adds) put_row(target.values + at * width, source.values + i * width, width, !is_new);
      else if (is_new) std::fill_n(target.values + at * width, width, 0);
    }
  });
}

}  // namespace addback::ISA
