// Optimizer steps in one pass. The arguments are the weight, its gradient and the states, then the
// new weight and the new states; the scalars are lr, wd, rescale_grad, clip_gradient and the rule's.
#include "kernel.h"

namespace addback::ISA {
namespace {

struct Operands {
  Vec weight, states[2];
  Vec scaled;  // the gradient times rescale_grad
  Vec lr, wd, limit, k[3];
  Vec rest[3];  // 1 - k, before rounding to float32

  Vec clipped(Vec x) const { return clamp(x, -limit, limit); }
};

template <int States, class Rule>
class Update : public Routine {
 public:
  Update(const Settings& s, Rule rule) : size_(s.integer("size")), constants_(s.integer("scalars") - 4), rule_(rule) {}

  void run(const Frame& frame) const override {
    parallel_for(ceil_div(size_, kLanes), size_, [&](Index begin, Index end) {
      const double* given = frame.scalars;
      Operands x{};
      x.lr = splat(given[0]), x.wd = splat(given[1]), x.limit = splat(given[3] >= 0 ? given[3] : kInfinity);
      for (int i = 0; i < 3 && i < constants_; ++i) x.k[i] = splat(given[4 + i]), x.rest[i] = splat(1 - given[4 + i]);
      const Vec rescale = splat(given[2]);
      float* at[2 * States + 3];
      for (int i = 0; i < 2 * States + 3; ++i) at[i] = frame.at(i);
      for_vectors(begin * kLanes, std::min(end * kLanes, size_), [&](Index i, auto lanes) INLINE_LAMBDA {
        x.weight = load(at[0] + i, lanes), x.scaled = load(at[1] + i, lanes) * rescale;
        for (int s = 0; s < States; ++s) x.states[s] = load(at[2 + s] + i, lanes);
        store(at[States + 2] + i, rule_(x), lanes);
        for (int s = 0; s < States; ++s) store(at[States + 3 + s] + i, x.states[s], lanes);
      });
    });
  }

 private:
  Index size_, constants_;
  Rule rule_;
};

template <int States, class Rule>
RoutinePtr update(const Settings& settings, Rule rule) {
  return std::make_shared<Update<States, Rule>>(settings, rule);
}

INLINE Vec square_root(Vec x) {
  for (int i = 0; i < kLanes; ++i) x[i] = __builtin_sqrtf(x[i]);
  return x;
}

}  // namespace

RoutinePtr updates(const std::string& name, const Settings& s) {
  if (name == "sgd_update")
    return update<0>(s, [](Operands& x) { return x.weight - x.lr * (x.clipped(x.scaled) + x.wd * x.weight); });
  if (name == "sgd_mom_update")
    return update<1>(s, [](Operands& x) {
      x.states[0] = x.k[0] * x.states[0] - x.lr * (x.clipped(x.scaled) + x.wd * x.weight);
      return x.weight + x.states[0];
    });
  if (name == "nag_mom_update")
    return update<1>(s, [](Operands& x) {
      const Vec grad = x.clipped(x.scaled), step = x.lr * (grad + x.wd * x.weight), carried = x.k[0] * x.states[0];
      const Vec weight = x.weight + x.k[0] * (carried - step) - step;
      x.states[0] = carried - x.lr * (grad + x.wd * weight);
      return weight;
    });
  if (name == "adam_update")
    return update<2>(s, [](Operands& x) {
      const Vec grad = x.clipped(x.scaled + x.wd * x.weight);
      x.states[0] = x.k[0] * x.states[0] + x.rest[0] * grad;
      x.states[1] = x.k[1] * x.states[1] + x.rest[1] * grad * grad;
      return x.weight - x.lr * x.states[0] / (square_root(x.states[1]) + x.k[2]);
    });
  return nullptr;
}

}  // namespace addback::ISA
