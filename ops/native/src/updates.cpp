// Optimizer steps in one pass. An output may replace any input, so each vector's loads come first.
#include "kernel.h"

namespace addback::ISA {
namespace {

// One vector of what every rule works on.
struct Values {
  Vec weight, scaled;  // the latter is the gradient times rescale_grad
  Vec lr, wd, limit;

  Vec clipped(Vec x) const { return clamp(x, -limit, limit); }
};

struct Common : Fields {
  Index NAMED(size);
  Scalar NAMED(lr), NAMED(wd), NAMED(rescale_grad), NAMED(clip_gradient);
};

template <class Parameters, class Operands>
class Update : public Routine {
 public:
  explicit Update(Given& given) : p_{given}, at_{given} {}

 protected:
  // rule(values, position, lanes) stores the new states and returns the new weight.
  template <class Rule>
  void apply(const Frame& frame, const Rule& shared) const {
    parallel_for(ceil_div(p_.size, kLanes), p_.size, [&](Index begin, Index end) {
      const Rule rule = shared;  // a copy stays in registers across the stores
      const double bound = frame[p_.clip_gradient];
      const Vec lr = splat(frame[p_.lr]), wd = splat(frame[p_.wd]), rescale = splat(frame[p_.rescale_grad]);
      const Vec limit = splat(bound >= 0 ? bound : kInfinity);
      const float *weight = frame[at_.weight], *grad = frame[at_.grad];
      float* out = frame[at_.out];
      for_vectors(begin * kLanes, std::min(end * kLanes, p_.size), [&](Index i, auto lanes) INLINE_LAMBDA {
        const Values x{load(weight + i, lanes), load(grad + i, lanes) * rescale, lr, wd, limit};
        store(out + i, rule(x, i, lanes), lanes);
      });
    });
  }

  const Parameters p_;
  const Operands at_;
};

struct SgdOperands : Fields {
  Input NAMED(weight), NAMED(grad);
  Output NAMED(out);
};

struct Sgd : Update<Common, SgdOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    apply(frame, [](const Values& x, Index, auto) {
      // An infinite weight would cancel its own decay, to NaN.
      const Vec grad = x.clipped(x.scaled), scaled_down = (1 - x.lr * x.wd) * x.weight - x.lr * grad;
      return (x.weight == kInfinity) | (x.weight == -kInfinity) ? scaled_down : x.weight - x.lr * (grad + x.wd * x.weight);
    });
  }
};

struct MomentumParameters : Common {
  Scalar NAMED(momentum);
};
struct MomentumOperands : Fields {
  Input NAMED(weight), NAMED(grad), NAMED(mom);
  Output NAMED(out), NAMED(new_mom);
};

template <bool kNesterov>
struct Momentum : Update<MomentumParameters, MomentumOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Vec momentum = splat(frame[p_.momentum]);
    apply(frame, [=, mom = frame[at_.mom], new_mom = frame[at_.new_mom]](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec old = load(mom + i, lanes), grad = x.clipped(x.scaled);
      if constexpr (kNesterov) {
        const Vec step = x.lr * (grad + x.wd * x.weight), carried = momentum * old;
        const Vec weight = x.weight + momentum * (carried - step) - step;
        store(new_mom + i, carried - x.lr * (grad + x.wd * weight), lanes);
        return weight;
      }
      const Vec velocity = momentum * old - x.lr * (grad + x.wd * x.weight);
      store(new_mom + i, velocity, lanes);
      return x.weight + velocity;
    });
  }
};

INLINE Vec square_root(Vec x) {
  for (int i = 0; i < kLanes; ++i) x[i] = __builtin_sqrtf(x[i]);
  return x;
}

struct AdamParameters : Common {
  Scalar NAMED(beta1), NAMED(beta2), NAMED(epsilon);
};
struct AdamOperands : Fields {
  Input NAMED(weight), NAMED(grad), NAMED(mean), NAMED(var);
  Output NAMED(out), NAMED(new_mean), NAMED(new_var);
};

struct Adam : Update<AdamParameters, AdamOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Vec beta1 = splat(frame[p_.beta1]), beta2 = splat(frame[p_.beta2]), epsilon = splat(frame[p_.epsilon]);
    const Vec rest1 = splat(1 - frame[p_.beta1]), rest2 = splat(1 - frame[p_.beta2]);  // subtracted in float64
    const float *old_mean = frame[at_.mean], *old_var = frame[at_.var];
    float *new_mean = frame[at_.new_mean], *new_var = frame[at_.new_var];
    apply(frame, [=](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled + x.wd * x.weight);
      const Vec mean = beta1 * load(old_mean + i, lanes) + rest1 * grad;
      const Vec var = beta2 * load(old_var + i, lanes) + rest2 * grad * grad;
      store(new_mean + i, mean, lanes), store(new_var + i, var, lanes);
      return x.weight - x.lr * mean / (square_root(var) + epsilon);
    });
  }
};

}  // namespace

RoutinePtr updates(const std::string& name, Given& given) {
  if (name == "sgd_update") return std::make_shared<Sgd>(given);
  if (name == "sgd_mom_update") return std::make_shared<Momentum<false>>(given);
  if (name == "nag_mom_update") return std::make_shared<Momentum<true>>(given);
  if (name == "adam_update") return std::make_shared<Adam>(given);
  return nullptr;
}

}  // namespace addback::ISA
