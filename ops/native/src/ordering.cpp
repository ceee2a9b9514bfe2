// Sorting and searching the lines of memory shaped (outer, size, inner). Ties keep their order.
#include "lines.h"
#include "sorting.h"
#include "writing.h"

namespace addback::ISA {
namespace {

// The first `k` of each line in order, where NaN is the largest value.
class Order : public Routine {
 public:
  explicit Order(Given& given)
      : p_{given}, at_{given}, room_(std::min(p_.size, 2 * p_.k + 4 * kLanes)),
        threads_(8 * p_.outer * p_.size * p_.inner < kParallelWork ? 1 : std::min(p_.threads, p_.outer * p_.inner)) {
    require(p_.k >= 1 && p_.k <= p_.size && p_.size >> 31 == 0, "k does not fit the size, or a position needs over 31 bits");
    scratch_bytes = threads_ * thread_entries() * sizeof(Entry);
  }

  void run(const Frame& frame) const override {
    const Index size = p_.size, k = p_.k, inner = p_.inner;
    const float* grad = frame[at_.grad];
    float *values = frame[at_.values], *scattered = frame[at_.scattered];
    if (scattered) fill_in_parallel(scattered, p_.outer * size * inner, 0);
    in_crews(threads_, false, [&](Crew crew) {
      Entry* memory = static_cast<Entry*>(frame.scratch) + crew.number * thread_entries();
      const Range own = Range{0, p_.outer * inner}.piece(crew.number, crew.count);
      for (Index line = own.begin; line < own.end; ++line) {
        const Index from = line / inner * size * inner + line % inner, to = line / inner * k * inner + line % inner;
        const float* data = frame[at_.data] + from;
        const Entry* order = first_in_order(data, memory, memory + room_);
        for (Index i = 0; i < k && values; ++i) values[to + i * inner] = data[position_of(order[i]) * inner];
        for (Index i = 0; i < k && scattered; ++i) scattered[from + position_of(order[i]) * inner] = grad ? grad[to + i * inner] : 1;
        if (void* indices = frame[at_.indices]) put_positions(order, indices, to);
      }
    });
  }

 private:
  struct Parameters : Lines {
    Index NAMED(k), NAMED(threads);
    bool NAMED(ascends);
    DType NAMED(index_dtype);
  };
  struct Operands : Fields {
    OptionalInput NAMED(grad);
    Input NAMED(data);
    OptionalOutput NAMED(values);
    Operand<void, Presence::kOptional> NAMED(indices);
    OptionalOutput NAMED(scattered);  // zeros like the data, with `grad` or 1 at the chosen positions
  };

  Index thread_entries() const { return round_up(2 * room_, 8); }

  // Whenever `entries` is full, it is cut down to the best k, and the last of those bars what is no better.
  const Entry* first_in_order(const float* data, Entry* entries, Entry* spare) const {
    const Index size = p_.size, k = p_.k, step = p_.inner;
    const std::uint32_t flip = p_.ascends ? 0 : ~0u;
    const auto entry_at = [=](Index i) INLINE_LAMBDA { return entry_of(rising_key(data[i * step]) ^ flip, i); };
    Index count = room_;
    for (Index i = 0; i < count; ++i) entries[i] = entry_at(i);
    for (Index i = count; i < size;) {
      const Entry bar = keep_lowest(entries, spare, std::exchange(count, k), k);
      const float sign = flip ? -1 : 1, limit = sign * data[position_of(bar) * step];
      const auto offer = [&](Index at) INLINE_LAMBDA { entries[count] = entry_at(at), count += entries[count] < bar; };
      for (; step == 1 && i + kLanes <= size && count + kLanes <= room_; i += kLanes)
        for (unsigned bits = lane_bits(~(sign * load(data + i) >= limit)); bits; bits &= bits - 1) offer(i + __builtin_ctz(bits));
      for (; i < size && count < room_; ++i) offer(i);
    }
    if (count > k && count > kFewEntries) keep_lowest(entries, spare, std::exchange(count, k), k);
    return sorted(entries, spare, count);
  }

  void put_positions(const Entry* order, void* indices, Index first) const {
    const auto put = [&](auto* to) {
      for (Index i = 0; i < p_.k; ++i) to[first + i * p_.inner] = position_of(order[i]);
    };
    if (p_.index_dtype.is_float) p_.index_dtype.itemsize == 4 ? put(static_cast<float*>(indices)) : put(static_cast<double*>(indices));
    else p_.index_dtype.itemsize == 4 ? put(static_cast<std::int32_t*>(indices)) : put(static_cast<std::int64_t*>(indices));
  }

  const Parameters p_;
  const Operands at_;
  const Index room_, threads_;
};

// The position of each line's first NaN, or else of its first extreme.
class Locate : public Routine {
 public:
  explicit Locate(Given& given) : p_{given}, at_{given} { require(p_.size <= 1 << 24, "a float cannot hold every position"); }

  void run(const Frame& frame) const override {
    p_.in_parallel([data = frame[at_.data], out = frame[at_.out], sign = p_.finds_largest ? 1.f : -1.f](auto line) INLINE_LAMBDA {
      locate(line, data, out, sign);
    });
  }

 private:
  struct Parameters : Lines {
    bool NAMED(finds_largest);
  };
  struct Operands : Fields {
    Input NAMED(data);
    Output NAMED(out);
  };

  template <class Lanes>
  static INLINE void locate(Column<Lanes> line, const float* data, float* out, float sign) {
    Vec best = splat(-kInfinity), where{}, position{};
    line.each([&](Index i, auto lanes) INLINE_LAMBDA {
      const Vec x = sign * load(data + i, lanes);
      const Mask wins = ~(x <= best) & (best == best);
      best = wins ? x : best, where = wins ? position : where, position += 1;
    });
    store(out + line.first / (line.size * line.step) * line.step + line.first % line.step, where, line.lanes);
  }

  static INLINE void locate(Row line, const float* data, float* out, float sign) {
    const auto value = [=](Index i, auto lanes) INLINE_LAMBDA { return sign * load(data + i, lanes); };
    const Vec top = line.largest([=](Index i, auto lanes) INLINE_LAMBDA {
      const Vec x = value(i, lanes);
      return x == x ? x : splat(kInfinity);
    });
    const Index end = line.first + line.size;
    const auto first_where = [&](auto holds) INLINE_LAMBDA {
      for (Index i = line.first; i < end; i += kLanes) {
        const Vec x = i + kLanes <= end ? value(i, Whole{}) : value(i, Part{static_cast<int>(end - i)});
        if (const unsigned bits = lane_bits(holds(x))) return i + __builtin_ctz(bits);
      }
      return end;
    };
    Index found = top[0] == kInfinity ? first_where([](Vec x) INLINE_LAMBDA { return x != x; }) : end;
    if (found == end) found = first_where([=](Vec x) INLINE_LAMBDA { return x == top; });
    out[line.first / line.size] = found - line.first;
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr ordering(const std::string& name, Given& given) {
  if (name == "order") return std::make_shared<Order>(given);
  if (name == "locate") return std::make_shared<Locate>(given);
  return nullptr;
}

}  // namespace addback::ISA
