// Rescaling and max pooling of codes.
#include "codes.h"

#include "bad_data.h"
#include "pool_geometry.h"

namespace addback::ISA {
namespace {

struct RescaleParameters : Fields {
  Index NAMED(rows), NAMED(columns), NAMED(pitch);  // the pitch is that of the output's rows
  float NAMED(low);
  Index NAMED(source), NAMED(target);
};

struct RescaleOperands : Fields {
  Operand<const Byte> NAMED(data);
  OptionalInput NAMED(factor);
  Operand<Byte> NAMED(out);
};

template <class Body>
void with_type(Index code, Body body) {
  switch (Code(code)) {
    case Code::kFloat32: return body(float{});
    case Code::kInt32: return body(std::int32_t{});
    case Code::kInt8: return body(std::int8_t{});
    case Code::kUint8: return body(Byte{});
  }
  require(false, "a dtype is neither float32 nor one of codes");
}

class Rescale : public Routine {
 public:
  explicit Rescale(Given& given) : p_{given}, at_{given} {
    with_type(p_.source, [](auto) {}), with_type(p_.target, [](auto) {});
  }

  void run(const Frame& frame) const override {
    const float factor = frame[at_.factor] ? *frame[at_.factor] : 1;
    with_type(p_.source, [&](auto source) {
      const auto* data = reinterpret_cast<const decltype(source)*>(frame[at_.data]);
      if (Code(p_.target) != Code::kFloat32 && gives_nan(data, factor))
        throw BadData("NaN has no int8 code; a quantized graph takes numbers only");
      with_type(p_.target, [&](auto target) { convert(data, factor, reinterpret_cast<decltype(target)*>(frame[at_.out])); });
    });
  }

 private:
  template <class Source, class Lanes>
  static INLINE Vec read(const Source* from, Lanes lanes) {
    if constexpr (sizeof(Source) == 1) return to_floats(widen<std::is_signed_v<Source>>(reinterpret_cast<const Byte*>(from), lanes));
    const Vec bits = load(reinterpret_cast<const float*>(from), lanes);
    return std::is_integral_v<Source> ? to_floats(Sums(bits)) : bits;
  }

  // Calls body(first, end) for shares of the elements, in whole vectors but for the last.
  template <class Body>
  void in_shares(Body body) const {
    const Index size = p_.rows * p_.columns;
    parallel_for(ceil_div(size, 64), size, [&](Index begin, Index end) { body(begin * 64, std::min(end * 64, size)); });
  }

  template <class Source>
  bool gives_nan(const Source* data, float factor) const {
    bool found = factor != factor;
    if (std::is_floating_point_v<Source> || std::isinf(factor))
      in_shares([&](Index begin, Index end) {
        Mask any{};
        for_vectors(begin, end, [&](Index i, auto lanes) {
          const Vec value = read(data + i, lanes) * factor;
          const Mask is_nan = value != value;
          if constexpr (std::is_same_v<decltype(lanes), Whole>) any |= is_nan;
          else for (int lane = 0; lane < lanes.count; ++lane) any[lane] |= is_nan[lane];
        });
        for (int lane = 0; lane < kLanes; ++lane)
          if (any[lane]) __atomic_store_n(&found, true, __ATOMIC_RELAXED);
      });
    return found;
  }

  template <class Source, class Target>
  void convert(const Source* data, float factor, Target* out) const {
    using Limits = std::numeric_limits<Target>;
    constexpr bool kIsCode = std::is_integral_v<Target>;
    const Vec low = splat(kIsCode ? std::max<float>(p_.low, Limits::lowest()) : p_.low);
    const Vec high = splat(kIsCode ? Limits::max() : kInfinity);
    in_shares([=](Index begin, Index end) {
      for (Index row = begin / p_.columns; row * p_.columns < end; ++row) {
        const Source* from = data + row * p_.columns;
        Target* to = out + row * p_.pitch;
        for_vectors(std::max<Index>(begin - row * p_.columns, 0), std::min(end - row * p_.columns, p_.columns), [=](Index i, auto lanes) {
          const Vec value = clamp(read(from + i, lanes) * factor, low, high);
          if constexpr (sizeof(Target) == 1) store_bytes(reinterpret_cast<Byte*>(to + i), nearest(value), lanes);
          // As a float, the largest int32 is one too large.
          else if constexpr (kIsCode) store(reinterpret_cast<float*>(to + i), Vec(value < high ? nearest(value) : Sums{} + Limits::max()), lanes);
          else store(to + i, value, lanes);
        });
      }
    });
  }

  const RescaleParameters p_;
  const RescaleOperands at_;
};

struct LargestParameters : PoolParameters {
  bool NAMED(is_signed);
};

struct LargestOperands : Fields {
  Operand<const Byte> NAMED(data);
  Operand<Byte> NAMED(out);
};

class Largest : public Routine {
 public:
  explicit Largest(Given& given) : p_{{given}}, at_{given} { pieces = p_.outer * p_.d.pooled * p_.h.pooled; }

  void run(const Frame& frame) const override {
    parallel_for(pieces, pieces * p_.w.size * p_.inner, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) pool_row(frame[at_.data], row, frame[at_.out] + row * p_.w.pooled * p_.inner);
    });
  }

 private:
  void pool_row(const Byte* data, Index row, Byte* out) const {
    const Index h = row % p_.h.pooled, d = row / p_.h.pooled % p_.d.pooled, image = row / p_.h.pooled / p_.d.pooled;
    const Index inner = p_.inner, line = p_.w.size * inner, plane = p_.h.size * line;
    const Index depth = p_.d.end(d) - p_.d.begin(d), height = p_.h.end(h) - p_.h.begin(h);
    const Bytes flip = p_.is_signed ? Bytes{} + 128 : Bytes{};  // which orders int8 as uint8
    data += (image * p_.d.size + p_.d.begin(d)) * plane + p_.h.begin(h) * line;
    for (Index w = 0; w < p_.w.pooled; ++w, out += inner) {
      const Index first = p_.w.begin(w) * inner, end = p_.w.end(w) * inner;
      auto pool = [&](Index channel, Index bytes) INLINE_LAMBDA {
        Bytes best{};
        for (Index z = 0; z < depth; ++z)
          for (Index y = 0; y < height; ++y)
            for (Index x = first; x < end; x += inner) {
              const Bytes value = load_as<Bytes>(data + z * plane + y * line + x + channel, bytes) ^ flip;
              best = value > best ? value : best;
            }
        best ^= flip;
        std::memcpy(out + channel, &best, bytes);
      };
      constexpr Index kWhole = sizeof(Bytes);
      if (inner < kWhole) pool(0, inner);
      else for (Index channel = 0; channel < inner; channel += kWhole) pool(std::min(channel, inner - kWhole), kWhole);
    }
  }

  const LargestParameters p_;
  const LargestOperands at_;
};

}  // namespace

RoutinePtr codes(const std::string& name, Given& given) {
  if (name == "rescale") return std::make_shared<Rescale>(given);
  if (name == "largest_codes") return std::make_shared<Largest>(given);
  return nullptr;
}

}  // namespace addback::ISA
