// Non-maximum suppression and the decoding of boxes, as in ops/definitions/vision/boxes.py.
#include <cmath>

#include "crew.h"
#include "sorting.h"
#include "writing.h"

namespace addback::ISA {
namespace {

struct Box {
  float a, b, c, d;  // x1, y1, x2, y2, or x, y, width, height

  static Box at(const float* from) { return {from[0], from[1], from[2], from[3]}; }
  void put(float* to) const { to[0] = a, to[1] = b, to[2] = c, to[3] = d; }
  Box to_corners() const { return {a - c / 2, b - d / 2, a + c / 2, b + d / 2}; }
  Box to_centre() const { return {(a + c) / 2, (b + d) / 2, c - a, d - b}; }
};

// Boxes with an array for each field.
struct Boxes {
  enum Field { kLeft, kTop, kRight, kBottom, kArea, kClass, kFields };
  float* memory;
  Index stride;

  float* operator[](int field) const { return memory + field * stride; }

  // Whether one of those in `range` has the class of others[i], and overlaps it by over `threshold`.
  bool suppress(Range range, Boxes others, Index i, float threshold) const {
    Vec box[kFields];
    for (int field = 0; field < kFields; ++field) box[field] = splat(others[field][i]);
    for (Index at = range.begin; at < range.end; at += kLanes) {
      const auto own = [&](int field) INLINE_LAMBDA { return load((*this)[field] + at); };
      const auto common = [&](int low, int high) INLINE_LAMBDA {
        const Vec end = own(high), start = own(low);
        return (end < box[high] ? end : box[high]) - (start > box[low] ? start : box[low]);
      };
      const Vec width = common(kLeft, kRight), height = common(kTop, kBottom), shared = width * height;
      const Mask clashes = (width > 0) & (height > 0) & (own(kClass) == box[kClass]) & (shared / (own(kArea) + box[kArea] - shared) > threshold);
      if (const unsigned bits = lane_bits(clashes)) return at + __builtin_ctz(bits) < range.end;
    }
    return false;
  }
};

class Suppression : public Routine {
 public:
  explicit Suppression(Given& given)
      : p_{given}, at_{given}, limit_(p_.topk > 0 ? std::min(p_.topk, p_.boxes) : p_.boxes),
        threads_(p_.images * p_.boxes < 1024 ? 1 : p_.threads), together_(p_.images < threads_) {
    require(p_.overlap_thresh >= 0 && p_.boxes >> 32 == 0, "the threshold is negative, or a position needs over 32 bits");
    scratch_bytes = (together_ ? 1 : threads_) * crew_bytes();
  }

  void run(const Frame& frame) const override {
    fill_in_parallel(frame[at_.out], p_.images * p_.boxes * p_.fields, -1);
    in_crews(threads_, together_, [&](Crew crew) {
      const Work work = work_in(static_cast<char*>(frame.scratch) + crew.number * crew_bytes());
      for (Index image = crew.number; image < p_.images; image += crew.count) {
        const float* data = frame[at_.data] + image * p_.boxes * p_.fields;
        choose(data, work, crew);
        suppress(work, crew);
        std::int64_t* sources = frame[at_.sources];
        write(data, work, crew, frame[at_.out] + image * p_.boxes * p_.fields, sources ? sources + image * p_.boxes : nullptr);
        crew.sync();
      }
    });
  }

 private:
  struct Parameters : Fields {
    Index NAMED(images), NAMED(boxes), NAMED(fields), NAMED(threads);
    Index NAMED(topk), NAMED(coord_start), NAMED(score_index), NAMED(id_index);
    float NAMED(overlap_thresh), NAMED(valid_thresh), NAMED(background_id);
    bool NAMED(force_suppress), NAMED(takes_centres), NAMED(gives_centres);
  };
  struct Operands : Fields {
    Input NAMED(data);
    Output NAMED(out);
    Operand<std::int64_t, Presence::kOptional> NAMED(sources);
  };

  static constexpr Index kBlock = 256;  // candidates that meet the earlier survivors at once

  // What a crew shares. Its first member does the parts that depend on order.
  struct Counts {
    Index candidates, survivors;
    bool is_suppressed[kBlock];
  };
  struct Work {
    Counts* counts;
    Index* found;  // by each member
    Entry *entries, *spare;  // after `choose` the candidates in order, and after `suppress` the survivors
    Boxes candidates, survivors;
  };

  Index stride() const { return skewed(limit_ + kLanes); }
  Index crew_bytes() const { return round_up(sizeof(Counts) + (threads_ + 2 * p_.boxes) * 8 + 2 * Boxes::kFields * stride() * sizeof(float), 64); }
  Work work_in(char* memory) const {
    Index* found = reinterpret_cast<Index*>(memory + sizeof(Counts));
    Entry* entries = reinterpret_cast<Entry*>(found + threads_);
    float* floats = reinterpret_cast<float*>(entries + 2 * p_.boxes);
    return {reinterpret_cast<Counts*>(memory), found, entries, entries + p_.boxes, {floats, stride()}, {floats + Boxes::kFields * stride(), stride()}};
  }

  void choose(const float* data, const Work& work, Crew crew) const {
    const Parameters p = p_;
    const Range share = crew.share(p.boxes);
    Entry* next = work.spare + share.begin;
    for (Index i = share.begin; i < share.end; ++i) {
      const float* box = data + i * p.fields;
      if (box[p.score_index] > p.valid_thresh && (p.id_index < 0 || std::trunc(box[p.id_index]) != p.background_id))
        *next++ = entry_of(~rising_key(box[p.score_index]), i);
    }
    work.found[crew.member] = next - (work.spare + share.begin);
    crew.sync();
    if (crew.member == 0) {
      Index count = 0;
      for (int member = 0; member < crew.size; count += work.found[member++])
        std::copy_n(work.spare + Range{0, p.boxes}.piece(member, crew.size).begin, work.found[member], work.entries + count);
      if (count > limit_) keep_lowest(work.entries, work.spare, std::exchange(count, limit_), limit_);
      if (sorted(work.entries, work.spare, count) == work.spare) std::copy_n(work.spare, count, work.entries);
      work.counts->candidates = count, work.counts->survivors = 0;
    }
    crew.sync();
    const Range own = crew.share(work.counts->candidates);
    for (Index i = own.begin; i < own.end; ++i) {
      const float* row = data + position_of(work.entries[i]) * p.fields;
      const Box given = Box::at(row + p.coord_start), box = p.takes_centres ? given.to_corners() : given;
      const float kind = p.id_index < 0 || p.force_suppress ? 0 : std::trunc(row[p.id_index]);
      const float fields[] = {box.a, box.b, box.c, box.d, (box.c - box.a) * (box.d - box.b), kind};
      for (int field = 0; field < Boxes::kFields; ++field) work.candidates[field][i] = fields[field];
    }
    crew.sync();
  }

  void suppress(const Work& work, Crew crew) const {
    Counts& counts = *work.counts;
    for (Index first = 0; first < counts.candidates; first += kBlock) {
      const Index size = std::min(kBlock, counts.candidates - first), earlier = counts.survivors;
      const Range share = crew.share(size);
      for (Index i = share.begin; i < share.end; ++i)
        counts.is_suppressed[i] = work.survivors.suppress({0, earlier}, work.candidates, first + i, p_.overlap_thresh);
      crew.sync();
      for (Index i = first; i < first + size && crew.member == 0; ++i) {
        if (counts.is_suppressed[i - first] || work.survivors.suppress({earlier, counts.survivors}, work.candidates, i, p_.overlap_thresh)) continue;
        for (int field = 0; field < Boxes::kFields; ++field) work.survivors[field][counts.survivors] = work.candidates[field][i];
        work.entries[counts.survivors++] = work.entries[i];
      }
      crew.sync();
    }
  }

  void write(const float* data, const Work& work, Crew crew, float* out, std::int64_t* sources) const {
    const Index count = work.counts->survivors;
    const Range own = crew.share(count), all = crew.share(p_.boxes);
    for (Index i = own.begin; i < own.end; ++i) {
      float* row = out + i * p_.fields;
      std::copy_n(data + position_of(work.entries[i]) * p_.fields, p_.fields, row);
      const Box box = Box::at(row + p_.coord_start);
      if (p_.takes_centres != p_.gives_centres) (p_.gives_centres ? box.to_centre() : box.to_corners()).put(row + p_.coord_start);
    }
    for (Index i = all.begin; i < all.end && sources; ++i) sources[i] = i < count ? position_of(work.entries[i]) : -1;
  }

  const Parameters p_;
  const Operands at_;
  const Index limit_, threads_;
  const bool together_;
};

struct Decode : Routine {
  struct Parameters : Fields {
    Index NAMED(images), NAMED(boxes);
    float NAMED(std0), NAMED(std1), NAMED(std2), NAMED(std3), NAMED(clip);
    bool NAMED(takes_centres);
  };
  struct Operands : Fields {
    Input NAMED(data), NAMED(anchors);
    Output NAMED(out);
  };

  explicit Decode(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    parallel_for(p_.images * p_.boxes, 16 * p_.images * p_.boxes, [&](Index begin, Index end) {
      const Parameters p = p_;
      for (Index i = begin, number = begin % p.boxes; i < end; ++i, number = number + 1 < p.boxes ? number + 1 : 0) {
        const Box offsets = Box::at(frame[at_.data] + 4 * i), given = Box::at(frame[at_.anchors] + 4 * number);
        const Box anchor = p.takes_centres ? given : given.to_centre();
        const auto growth = [&](float exponent) { return std::exp(std::min(exponent, p.clip)); };
        const Box centre{offsets.a * p.std0 * anchor.c + anchor.a, offsets.b * p.std1 * anchor.d + anchor.b,
                         growth(offsets.c * p.std2) * anchor.c, growth(offsets.d * p.std3) * anchor.d};
        centre.to_corners().put(frame[at_.out] + 4 * i);
      }
    });
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr boxes(const std::string& name, Given& given) {
  if (name == "box_nms") return std::make_shared<Suppression>(given);
  if (name == "box_decode") return std::make_shared<Decode>(given);
  return nullptr;
}

}  // namespace addback::ISA
