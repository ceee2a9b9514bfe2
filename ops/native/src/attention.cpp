// softmax(scale * queries @ keys) @ values, a few queries at a time, so that no scores leave the cache.
#include <utility>

#include "exponential.h"
#include "lines.h"
#include "numbers.h"
#include "pieces.h"
#include "product.h"

namespace addback::ISA {
namespace {

struct Parameters : Fields {
  Index NAMED(outer), NAMED(inner);  // the number of matrices along each axis of the stacks
  Index NAMED(rows), NAMED(depth), NAMED(positions), NAMED(columns);  // keys are depth by positions
  Stack NAMED(queries), NAMED(keys), NAMED(values), NAMED(out);
  float NAMED(scale), NAMED(temperature);
  DType NAMED(length_dtype);
  bool NAMED(adds);
  Index NAMED(threads);
};

struct Operands : Fields {
  Input NAMED(queries), NAMED(keys), NAMED(values);
  OptionalNumbersInput NAMED(length);  // for each row, how many positions take part
  Output NAMED(out);
};

class Attention : public Routine {
 public:
  explicit Attention(Given& given) : p_{given}, at_{given}, query_pitch_(skewed(p_.depth)), score_pitch_(skewed(p_.positions)) {
    require(p_.out.across == 1 || p_.columns == 1, "the result's rows must be adjacent values");
    const Index count = p_.outer * p_.inner;
    block_ = kRows * std::clamp<Index>(count * p_.rows / (8 * kRows * p_.threads), 1, 8);
    blocks_ = ceil_div(p_.rows, block_), pieces = count * blocks_;
    values_at_ = skewed(packed_floats(p_.depth, p_.positions));
    queries_at_ = values_at_ + skewed(packed_floats(p_.positions, p_.columns));
    scores_at_ = queries_at_ + block_ * query_pitch_;
    thread_floats_ = scores_at_ + block_ * score_pitch_;
    scratch_bytes = p_.threads * thread_floats_ * sizeof(float);
  }

  void run(const Frame& frame) const override {
    const Numbers lengths{frame[at_.length], p_.length_dtype};
    if (lengths.data) check_whole_numbers("length", lengths, p_.outer * p_.inner * p_.rows, 0, p_.positions);
    share_pieces(p_.threads, pieces, [&](int thread, auto each) {
      float* keys = static_cast<float*>(frame.scratch) + thread * thread_floats_;
      float *values = keys + values_at_, *queries = keys + queries_at_, *scores = keys + scores_at_;
      Index packed = -1;
      Lookahead none;
      each(one_by_one([&](Index piece) {
        const Index number = piece / blocks_;
        if (std::exchange(packed, number) != number) {
          pack_panels(p_.keys.at(frame[at_.keys], number, p_.inner), p_.depth, p_.positions, keys);
          pack_panels(p_.values.at(frame[at_.values], number, p_.inner), p_.positions, p_.columns, values);
        }
        const Range rows = Range{0, p_.rows}.piece(piece % blocks_, blocks_);
        pack_rows(p_.queries.at(frame[at_.queries], number, p_.inner).from(rows.begin, 0), rows.size(), p_.depth, queries, query_pitch_);
        multiply_block(queries, query_pitch_, rows.size(), keys, p_.depth, p_.positions, {scores, score_pitch_, false, p_.scale}, none);
        for (Index row = rows.begin; row < rows.end; ++row)
          normalize(scores + (row - rows.begin) * score_pitch_, lengths.data ? Index(lengths[number * p_.rows + row]) : p_.positions);
        const Target target{frame[at_.out] + p_.out.offset(number, p_.inner), p_.out.down, p_.adds};
        multiply_block(scores, score_pitch_, rows.size(), values, p_.positions, p_.columns, target.from(rows.begin, 0), none);
      }));
    });
  }

 private:
  void normalize(float* scores, Index length) const {
    const Row row{0, length};
    const Vec top = row.largest([=](Index i, auto lanes) INLINE_LAMBDA { return load(scores + i, lanes); });
    const Vec share = 1 / row.sum([=, sharpness = 1 / p_.temperature](Index i, auto lanes) INLINE_LAMBDA {
      const Vec power = exp_of_negative((load(scores + i, lanes) - top) * sharpness);
      store(scores + i, power, lanes);
      return power;
    });
    row.each([=](Index i, auto lanes) INLINE_LAMBDA { store(scores + i, load(scores + i, lanes) * share, lanes); });
    std::fill(scores + length, scores + p_.positions, 0.f);
  }

  const Parameters p_;
  const Operands at_;
  const Index query_pitch_, score_pitch_;
  Index block_, blocks_, values_at_, queries_at_, scores_at_, thread_floats_;
};

}  // namespace

RoutinePtr attention(const std::string& name, Given& given) {
  return name == "attention" ? std::make_shared<Attention>(given) : nullptr;
}

}  // namespace addback::ISA
