// Moves a row-major range of elements out of, or into, an array in any layout and of any dtype.
#include "kernel.h"

namespace addback::ISA {
namespace {

// An element lies at the sum of one offset for each axis; `offsets` lists them axis by axis.
template <class Element>
class Gather : public Routine {
 public:
  Gather(const Settings& settings, bool scatters)
      : shape_(settings.integers("shape")),
        offsets_(settings.integers("offsets")),
        start_(settings.integer("start")),
        size_(settings.integer("size")),
        scatters_(scatters) {}

  void run(const Frame& frame) const override {
    const Element* from = frame.at<Element>(0);
    Element* to = frame.at<Element>(1);
    const Index width = shape_.back();
    const Index* columns = offsets_.data() + offsets_.size() - width;
    parallel_for(size_, size_, [&](Index i, Index end) {
      while (i < end) {
        const Index row = row_offset((start_ + i) / width);
        for (Index column = (start_ + i) % width; column < width && i < end; ++column, ++i) {
          if (scatters_)
            to[row + columns[column]] = from[i];
          else
            to[i] = from[row + columns[column]];
        }
      }
    });
  }

 private:
  Index row_offset(Index row) const {
    Index offset = 0, table = offsets_.size() - shape_.back();
    for (std::size_t axis = shape_.size() - 1; axis-- > 0; row /= shape_[axis]) {
      table -= shape_[axis];
      offset += offsets_[table + row % shape_[axis]];
    }
    return offset;
  }

  std::vector<Index> shape_, offsets_;
  Index start_, size_;
  bool scatters_;
};

}  // namespace

RoutinePtr gather(const std::string& name, const Settings& settings) {
  if (name != "gather" && name != "scatter") return nullptr;
  const bool scatters = name == "scatter";
  switch (settings.integer("itemsize")) {
    case 1: return std::make_shared<Gather<std::uint8_t>>(settings, scatters);
    case 2: return std::make_shared<Gather<std::uint16_t>>(settings, scatters);
    case 4: return std::make_shared<Gather<std::uint32_t>>(settings, scatters);
    default: return std::make_shared<Gather<std::uint64_t>>(settings, scatters);
  }
}

}  // namespace addback::ISA
