// Moves a row-major range of elements out of, or into, an array in any layout and of any dtype.
#include <functional>
#include <numeric>

#include "kernel.h"

namespace addback::ISA {
namespace {

struct Parameters : Fields {
  // An element lies at the sum of one offset for each axis; `offsets` lists them axis by axis.
  // To scatter, no two elements may lie at the same offset.
  std::vector<Index> NAMED(shape), NAMED(offsets);
  Index NAMED(start), NAMED(size);  // the range
  DType NAMED(dtype);
};
struct ScatterParameters : Parameters {
  bool NAMED(adds);
};

enum class Move { kGather, kScatter, kScatterAdd };

template <class Element, Move kMove>
class Mover : public Routine {
 public:
  Mover(Parameters p, Given& given) : p_(std::move(p)), at_{given} {
    auto &shape = p_.shape, &offsets = p_.offsets;
    require(!shape.empty() && *std::min_element(shape.begin(), shape.end()) > 0, "the shape is empty");
    require(std::accumulate(shape.begin(), shape.end(), Index{0}) == Index(offsets.size()), "the offsets do not fit the shape");
    const Index elements = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
    require(p_.start >= 0 && p_.size >= 0 && p_.size <= elements - p_.start, "the range is not within the shape");
    // The last axes become one row, with no table, for as long as their elements are consecutive.
    auto jumps = [&](Index offset, Index next) { return next - offset != width_; };
    while (!shape.empty() && std::adjacent_find(offsets.end() - shape.back(), offsets.end(), jumps) == offsets.end()) {
      first_ += offsets[offsets.size() - shape.back()], width_ *= shape.back();
      offsets.resize(offsets.size() - shape.back()), shape.pop_back();
    }
    if (width_ == 1 && !shape.empty()) {
      width_ = shape.back();
      columns_.assign(offsets.end() - width_, offsets.end());
      offsets.resize(offsets.size() - width_), shape.pop_back();
    }
    offsets.shrink_to_fit();
    table_bytes = bytes_of(shape, offsets, columns_);
  }

  void run(const Frame& frame) const override {
    parallel_for(p_.size, p_.size, [&](Index i, Index end) {
      const Element* from = frame[at_.x];
      Element* to = frame[at_.out];
      const Index width = width_, *columns = columns_.empty() ? nullptr : columns_.data();
      for (Index row = (p_.start + i) / width, column = (p_.start + i) % width; i < end; ++row, column = 0) {
        const Index count = std::min(width - column, end - i), corner = row_offset(row);
        if (columns) {
          for (Index k = 0; k < count; ++k) move(from, to, i + k, corner + columns[column + k], 1);
        } else {
          move(from, to, i, corner + column, count);
        }
        i += count;
      }
    });
  }

 private:
  struct Operands : Fields {
    Operand<const Element> NAMED(x);
    Operand<Element> NAMED(out);
  };

  // Moves `count` elements that are consecutive both in the range and in the array.
  static INLINE void move(const Element* from, Element* to, Index in_range, Index in_array, Index count) {
    from += kMove == Move::kGather ? in_array : in_range;
    to += kMove == Move::kGather ? in_range : in_array;
    if constexpr (kMove == Move::kScatterAdd) {
      for (Index k = 0; k < count; ++k) to[k] += from[k];
    } else {
      std::memcpy(to, from, count * sizeof(Element));
    }
  }

  Index row_offset(Index row) const {
    Index offset = first_, table = p_.offsets.size();
    for (std::size_t axis = p_.shape.size(); axis-- > 0; row /= p_.shape[axis]) {
      table -= p_.shape[axis];
      offset += p_.offsets[table + row % p_.shape[axis]];
    }
    return offset;
  }

  Parameters p_;  // without the axes of a row
  const Operands at_;
  Index width_ = 1, first_ = 0;
  std::vector<Index> columns_;  // the offsets within a row, unless they are consecutive
};

template <Move kMove>
RoutinePtr copying(Parameters p, Given& given) {
  switch (p.dtype.itemsize) {
    case 1: return std::make_shared<Mover<std::uint8_t, kMove>>(std::move(p), given);
    case 2: return std::make_shared<Mover<std::uint16_t, kMove>>(std::move(p), given);
    case 4: return std::make_shared<Mover<std::uint32_t, kMove>>(std::move(p), given);
    case 8: return std::make_shared<Mover<std::uint64_t, kMove>>(std::move(p), given);
    default: throw std::invalid_argument("an element must have 1, 2, 4 or 8 bytes");
  }
}

}  // namespace

RoutinePtr gather(const std::string& name, Given& given) {
  if (name == "gather") return copying<Move::kGather>(Parameters{given}, given);
  if (name != "scatter") return nullptr;
  ScatterParameters p{given};
  if (!p.adds) return copying<Move::kScatter>(std::move(p), given);
  require(p.dtype.is_float && (p.dtype.itemsize == 4 || p.dtype.itemsize == 8), "it adds only float32 and float64");
  if (p.dtype.itemsize == 4) return std::make_shared<Mover<float, Move::kScatterAdd>>(std::move(p), given);
  return std::make_shared<Mover<double, Move::kScatterAdd>>(std::move(p), given);
}

}  // namespace addback::ISA
