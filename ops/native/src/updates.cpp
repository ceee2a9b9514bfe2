// Optimizer steps in one pass. An output may replace any input, so each vector's loads come first.
#include "kernel.h"

namespace addback::ISA {
namespace {

// One vector of what every rule works on.
struct Values {
  Vec weight, scaled;  // the latter is the gradient times rescale_grad
  Vec lr, wd, limit, rescale;

  Vec clipped(Vec x) const { return clamp(x, -limit, limit); }
};

// A negative bound does not clip.
INLINE Vec limit_of(double bound) { return splat(bound >= 0 ? bound : kInfinity); }

struct Common : Fields {
  Index NAMED(size);
  Scalar NAMED(lr), NAMED(wd), NAMED(rescale_grad), NAMED(clip_gradient);
};

// The settings that a step may find in arrays of one element, in place of scalars.
struct Loaded : Fields {
  OptionalInput NAMED(loaded_lr), NAMED(loaded_wd), NAMED(loaded_rescale_grad);
};

// A rule that has no such setting gives it a negative position.
INLINE Vec setting(const Frame& frame, Scalar scalar, OptionalInput loaded) {
  return splat(frame[loaded] ? *frame[loaded] : scalar.position < 0 ? 0 : frame[scalar]);
}

template <class Parameters, class Operands>
class Update : public Routine {
 public:
  explicit Update(Given& given) : p_{given}, loaded_{given}, at_{given} {}

 protected:
  // rule(values, position, lanes) stores the new states and returns the new weight.
  template <class Rule>
  void apply(const Frame& frame, const Rule& shared) const {
    parallel_for(ceil_div(p_.size, kLanes), p_.size, [&](Index begin, Index end) {
      const Rule rule = shared;  // a copy stays in registers across the stores
      const Vec lr = setting(frame, p_.lr, loaded_.loaded_lr), wd = setting(frame, p_.wd, loaded_.loaded_wd);
      const Vec rescale = setting(frame, p_.rescale_grad, loaded_.loaded_rescale_grad), limit = limit_of(frame[p_.clip_gradient]);
      const float *weight = frame[at_.weight], *grad = frame[at_.grad];
      float* out = frame[at_.out];
      for_vectors(begin * kLanes, std::min(end * kLanes, p_.size), [&](Index i, auto lanes) INLINE_LAMBDA {
        const Values x{load(weight + i, lanes), load(grad + i, lanes) * rescale, lr, wd, limit, rescale};
        store(out + i, rule(x, i, lanes), lanes);
      });
    });
  }

  const Parameters p_;
  const Loaded loaded_;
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

// A moving average.
struct Average {
  float decay, rest;

  explicit Average(double given) : decay(given), rest(1 - given) {}
  INLINE Vec operator()(Vec old, Vec value) const { return decay * old + rest * value; }
};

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
    const Average first(frame[p_.beta1]), second(frame[p_.beta2]);
    const float epsilon = frame[p_.epsilon];
    const float *old_mean = frame[at_.mean], *old_var = frame[at_.var];
    float *new_mean = frame[at_.new_mean], *new_var = frame[at_.new_var];
    apply(frame, [=](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled + x.wd * x.weight);
      const Vec mean = first(load(old_mean + i, lanes), grad), var = second(load(old_var + i, lanes), grad * grad);
      store(new_mean + i, mean, lanes), store(new_var + i, var, lanes);
      return x.weight - x.lr * mean / (square_root(var) + epsilon);
    });
  }
};

struct RmsPropParameters : Common {
  Scalar NAMED(gamma1), NAMED(epsilon), NAMED(clip_weights);
};
struct RmsPropOperands : Fields {
  Input NAMED(weight), NAMED(grad), NAMED(n);
  Output NAMED(out), NAMED(new_n);
};

struct RmsProp : Update<RmsPropParameters, RmsPropOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Average average(frame[p_.gamma1]);
    const Vec epsilon = splat(frame[p_.epsilon]), limit = limit_of(frame[p_.clip_weights]);
    apply(frame, [=, old_n = frame[at_.n], new_n = frame[at_.new_n]](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled + x.wd * x.weight), n = average(load(old_n + i, lanes), grad * grad);
      store(new_n + i, n, lanes);
      return clamp(x.weight - x.lr * grad / square_root(n + epsilon), -limit, limit);
    });
  }
};

struct CenteredParameters : RmsPropParameters {
  Scalar NAMED(gamma2);
};
struct CenteredOperands : Fields {
  Input NAMED(weight), NAMED(grad), NAMED(n), NAMED(g), NAMED(delta);
  Output NAMED(out), NAMED(new_n), NAMED(new_g), NAMED(new_delta);
};

struct CenteredRmsProp : Update<CenteredParameters, CenteredOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Average average(frame[p_.gamma1]);
    const Vec momentum = splat(frame[p_.gamma2]), epsilon = splat(frame[p_.epsilon]), limit = limit_of(frame[p_.clip_weights]);
    const float *old_n = frame[at_.n], *old_g = frame[at_.g], *old_delta = frame[at_.delta];
    float *new_n = frame[at_.new_n], *new_g = frame[at_.new_g], *new_delta = frame[at_.new_delta];
    apply(frame, [=](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled + x.wd * x.weight);
      const Vec n = average(load(old_n + i, lanes), grad * grad), g = average(load(old_g + i, lanes), grad);
      const Vec variance = clamp(n - g * g, Vec{}, splat(kInfinity));
      const Vec delta = momentum * load(old_delta + i, lanes) - x.lr * grad / square_root(variance + epsilon);
      store(new_n + i, n, lanes), store(new_g + i, g, lanes), store(new_delta + i, delta, lanes);
      return clamp(x.weight + delta, -limit, limit);
    });
  }
};

struct AdaGradParameters : Common {
  Scalar NAMED(epsilon);
};
struct AdaGradOperands : Fields {
  Input NAMED(weight), NAMED(grad), NAMED(history);
  Output NAMED(out), NAMED(new_history);
};

struct AdaGrad : Update<AdaGradParameters, AdaGradOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const float epsilon = frame[p_.epsilon], *old_history = frame[at_.history];
    apply(frame, [=, new_history = frame[at_.new_history]](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled), history = load(old_history + i, lanes) + grad * grad;
      store(new_history + i, history, lanes);
      return x.weight - x.lr * (grad / square_root(history + epsilon) + x.wd * x.weight);
    });
  }
};

struct AdaDeltaParameters : AdaGradParameters {
  Scalar NAMED(rho);
};
struct AdaDeltaOperands : Fields {
  Input NAMED(weight), NAMED(grad), NAMED(acc_g), NAMED(acc_delta);
  Output NAMED(out), NAMED(new_acc_g), NAMED(new_acc_delta);
};

struct AdaDelta : Update<AdaDeltaParameters, AdaDeltaOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Average average(frame[p_.rho]);
    const float epsilon = frame[p_.epsilon], *old_g = frame[at_.acc_g], *old_delta = frame[at_.acc_delta];
    float *new_g = frame[at_.new_acc_g], *new_delta = frame[at_.new_acc_delta];
    apply(frame, [=](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled), acc_g = average(load(old_g + i, lanes), grad * grad), acc_delta = load(old_delta + i, lanes);
      const Vec delta = square_root(acc_delta + epsilon) / square_root(acc_g + epsilon) * grad;
      store(new_g + i, acc_g, lanes), store(new_delta + i, average(acc_delta, delta * delta), lanes);
      return x.weight - x.lr * (delta + x.wd * x.weight);
    });
  }
};

struct FtrlParameters : Common {
  Scalar NAMED(lamda1), NAMED(beta);
};
struct FtrlOperands : Fields {
  Input NAMED(weight), NAMED(grad), NAMED(z), NAMED(n);
  Output NAMED(out), NAMED(new_z), NAMED(new_n);
};

struct Ftrl : Update<FtrlParameters, FtrlOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Vec threshold = splat(frame[p_.lamda1]), beta = splat(frame[p_.beta]);
    const float *old_z = frame[at_.z], *old_n = frame[at_.n];
    float *new_z = frame[at_.new_z], *new_n = frame[at_.new_n];
    apply(frame, [=](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled), before = load(old_n + i, lanes), n = before + grad * grad, root = square_root(n);
      const Vec z = load(old_z + i, lanes) + grad - (root - square_root(before)) * x.weight / x.lr;
      store(new_z + i, z, lanes), store(new_n + i, n, lanes);
      const Vec excess = clamp(z, -threshold, threshold) - z;
      return excess == 0 ? Vec{} : excess / ((beta + root) / x.lr + x.wd);
    });
  }
};

INLINE Vec sign_of(Vec x) { return x > 0 ? splat(1) : x < 0 ? splat(-1) : x; }

struct SignSgd : Update<Common, SgdOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    apply(frame, [](const Values& x, Index, auto) { return (1 - x.lr * x.wd) * x.weight - x.lr * sign_of(x.clipped(x.scaled)); });
  }
};

struct SignumParameters : MomentumParameters {
  Scalar NAMED(wd_lh);
};

struct Signum : Update<SignumParameters, MomentumOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Average average(frame[p_.momentum]);
    const float wd_lh = frame[p_.wd_lh];
    apply(frame, [=, old = frame[at_.mom], new_mom = frame[at_.new_mom]](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec mom = average(load(old + i, lanes), -(x.clipped(x.scaled) + x.wd * x.weight));
      store(new_mom + i, mom, lanes);
      return (1 - x.lr * wd_lh) * x.weight + x.lr * sign_of(mom);
    });
  }
};

// What an average that started at 0 has to be divided by after `steps`.
INLINE float filled(double decay, double steps) { return 1 - __builtin_pow(decay, steps); }

struct CountedParameters : AdamParameters {
  Scalar NAMED(t);
};
struct FtmlOperands : Fields {
  Input NAMED(weight), NAMED(grad), NAMED(d), NAMED(v), NAMED(z);
  Output NAMED(out), NAMED(new_d), NAMED(new_v), NAMED(new_z);
};

struct Ftml : Update<CountedParameters, FtmlOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Average first(frame[p_.beta1]), second(frame[p_.beta2]);
    const float epsilon = frame[p_.epsilon], filled1 = filled(frame[p_.beta1], frame[p_.t]), filled2 = filled(frame[p_.beta2], frame[p_.t]);
    const float *old_d = frame[at_.d], *old_v = frame[at_.v], *old_z = frame[at_.z];
    float *new_d = frame[at_.new_d], *new_v = frame[at_.new_v], *new_z = frame[at_.new_z];
    apply(frame, [=](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled + x.wd * x.weight), v = second(load(old_v + i, lanes), grad * grad);
      const Vec d = filled1 / x.lr * (square_root(v / filled2) + epsilon);
      const Vec z = first(load(old_z + i, lanes), grad) - (d - first.decay * load(old_d + i, lanes)) * x.weight;
      store(new_d + i, d, lanes), store(new_v + i, v, lanes), store(new_z + i, z, lanes);
      return -z / d;
    });
  }
};

struct AdamWParameters : AdamParameters {
  Scalar NAMED(eta);
};

struct AdamW : Update<AdamWParameters, AdamOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Average first(frame[p_.beta1]), second(frame[p_.beta2]);
    const float epsilon = frame[p_.epsilon], eta = frame[p_.eta];
    const float *old_mean = frame[at_.mean], *old_var = frame[at_.var];
    float *new_mean = frame[at_.new_mean], *new_var = frame[at_.new_var];
    apply(frame, [=](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const auto steps = (x.rescale != 0) & (x.rescale < kInfinity) & (x.rescale > -kInfinity);
      const Vec grad = x.clipped(x.scaled), mean_before = load(old_mean + i, lanes), var_before = load(old_var + i, lanes);
      const Vec mean = first(mean_before, grad), var = second(var_before, grad * grad);
      store(new_mean + i, steps ? mean : mean_before, lanes), store(new_var + i, steps ? var : var_before, lanes);
      return steps ? x.weight - eta * (x.lr * mean / (square_root(var) + epsilon) + x.wd * x.weight) : x.weight;
    });
  }
};

struct LambParameters : CountedParameters {
  Scalar NAMED(bias_correction);
};

struct LambDirection : Update<LambParameters, AdamOperands> {
  using Update::Update;

  void run(const Frame& frame) const override {
    const Average first(frame[p_.beta1]), second(frame[p_.beta2]);
    const auto correction = [&](Scalar decay) { return frame[p_.bias_correction] ? 1 / filled(frame[decay], frame[p_.t]) : 1; };
    const float epsilon = frame[p_.epsilon], of_mean = correction(p_.beta1), of_var = correction(p_.beta2);
    const float *old_mean = frame[at_.mean], *old_var = frame[at_.var];
    float *new_mean = frame[at_.new_mean], *new_var = frame[at_.new_var];
    apply(frame, [=](const Values& x, Index i, auto lanes) INLINE_LAMBDA {
      const Vec grad = x.clipped(x.scaled);
      const Vec mean = first(load(old_mean + i, lanes), grad), var = second(load(old_var + i, lanes), grad * grad);
      store(new_mean + i, mean, lanes), store(new_var + i, var, lanes);
      return mean * of_mean / (square_root(var * of_var) + epsilon) + x.wd * x.weight;
    });
  }
};

struct LambStep : Routine {
  struct Parameters : Fields {
    Index NAMED(size);
    Scalar NAMED(lr), NAMED(lower_bound), NAMED(upper_bound);
  };
  struct Operands : Fields {
    Input NAMED(weight), NAMED(g), NAMED(r1), NAMED(r2);
    Output NAMED(out);
  };

  explicit LambStep(Given& given) : p_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const float lower = frame[p_.lower_bound], upper = frame[p_.upper_bound], r2 = *frame[at_.r2];
    float r1 = *frame[at_.r1];
    if (lower >= 0 && r1 < lower) r1 = lower;
    if (upper >= 0 && r1 > upper) r1 = upper;
    const float shared = frame[p_.lr] * (r1 == 0 || r2 == 0 ? 1 : r1 / r2);
    parallel_for(p_.size, p_.size, [&](Index begin, Index end) {
      const float rate = shared, *weight = frame[at_.weight], *g = frame[at_.g];
      float* out = frame[at_.out];
      for_vectors(begin, end, [&](Index i, auto lanes) INLINE_LAMBDA { store(out + i, load(weight + i, lanes) - rate * load(g + i, lanes), lanes); });
    });
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr updates(const std::string& name, Given& given) {
  if (name == "sgd_update") return std::make_shared<Sgd>(given);
  if (name == "sgd_mom_update") return std::make_shared<Momentum<false>>(given);
  if (name == "nag_mom_update") return std::make_shared<Momentum<true>>(given);
  if (name == "adam_update") return std::make_shared<Adam>(given);
  if (name == "rmsprop_update") return std::make_shared<RmsProp>(given);
  if (name == "rmspropalex_update") return std::make_shared<CenteredRmsProp>(given);
  if (name == "_adagrad_update") return std::make_shared<AdaGrad>(given);
  if (name == "_adadelta_update") return std::make_shared<AdaDelta>(given);
  if (name == "ftrl_update") return std::make_shared<Ftrl>(given);
  if (name == "signsgd_update") return std::make_shared<SignSgd>(given);
  if (name == "signum_update") return std::make_shared<Signum>(given);
  if (name == "ftml_update") return std::make_shared<Ftml>(given);
  if (name == "_adamw_update") return std::make_shared<AdamW>(given);
  if (name == "lamb_update_phase1") return std::make_shared<LambDirection>(given);
  if (name == "lamb_update_phase2") return std::make_shared<LambStep>(given);
  return nullptr;
}

}  // namespace addback::ISA
