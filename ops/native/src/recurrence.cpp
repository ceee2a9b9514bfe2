// One direction of one recurrent layer: the loop over time, forward and backward.
//
// `history` has a row for each step and sequence, with the vectors that ops/definitions/nn/rnn_cells.py
// lists. The products that do not depend on the step before are ordinary ones, outside this loop.
#include "elementary.h"
#include "product.h"

namespace addback::ISA {
namespace {

struct Parameters : Fields {
  Index NAMED(steps), NAMED(batch), NAMED(size), NAMED(threads);
  Index NAMED(projected);  // the size of h if an LSTM projects it, and else 0
  bool NAMED(reverses);
};

// One vector's worth of a sequence's units. Each pointer has several vectors, `size` apart.
template <class Lanes>
struct Units {
  Index first, size;
  Lanes lanes;

  INLINE Vec get(const float* row, Index which = 0) const { return load(row + which * size + first, lanes); }
  INLINE void set(float* row, Index which, Vec value) const { store(row + which * size + first, value, lanes); }
};

// A cell's `forward` finds x, the product of the input, in the first vectors of `row`, and u, that
// of the state. Its `backward` gives the gradients of x and of u, and returns that of the old h by
// the direct way. `cell` is the gradient of c, which it carries one step back.
struct Step {
  const float *old_h, *old_c;
  float* row;
};

template <bool kRectifies>
struct Simple {
  static constexpr Index kGates = 1, kVectors = 1;

  template <class U>
  static INLINE void forward(U at, Step s, const float* u) {
    const Vec sum = at.get(s.row) + at.get(u);
    at.set(s.row, 0, kRectifies ? clamp(sum, Vec{}, splat(kInfinity)) : hyperbolic_tangent(sum));
  }
  template <class U>
  static INLINE Vec backward(U at, Step s, Vec grad, float*, float* for_x, float*) {
    const Vec h = at.get(s.row);
    at.set(for_x, 0, kRectifies ? (h > 0 ? grad : h) : grad * (1 - h * h));
    return Vec{};
  }
};

struct Lstm {
  static constexpr Index kGates = 4, kVectors = 6;

  template <class U>
  static INLINE void forward(U at, Step s, const float* u) {
    auto sum = [&](Index gate) INLINE_LAMBDA { return at.get(s.row, gate) + at.get(u, gate); };
    const Vec i = sigmoid(sum(0)), f = sigmoid(sum(1)), g = hyperbolic_tangent(sum(2)), o = sigmoid(sum(3));
    const Vec c = f * at.get(s.old_c) + i * g;
    Index which = 0;
    for (Vec value : {i, f, g, o, c, o * hyperbolic_tangent(c)}) at.set(s.row, which++, value);
  }
  template <class U>
  static INLINE Vec backward(U at, Step s, Vec grad, float* cell, float* for_x, float*) {
    const Vec i = at.get(s.row, 0), f = at.get(s.row, 1), g = at.get(s.row, 2), o = at.get(s.row, 3);
    const Vec squashed = hyperbolic_tangent(at.get(s.row, 4));
    const Vec for_c = at.get(cell) + grad * o * (1 - squashed * squashed);
    at.set(for_x, 0, for_c * g * i * (1 - i));
    at.set(for_x, 1, for_c * at.get(s.old_c) * f * (1 - f));
    at.set(for_x, 2, for_c * i * (1 - g * g));
    at.set(for_x, 3, grad * squashed * o * (1 - o));
    at.set(cell, 0, for_c * f);
    return Vec{};
  }
};

struct Gru {
  static constexpr Index kGates = 3, kVectors = 5;

  template <class U>
  static INLINE void forward(U at, Step s, const float* u) {
    const Vec r = sigmoid(at.get(s.row, 0) + at.get(u, 0)), z = sigmoid(at.get(s.row, 1) + at.get(u, 1));
    const Vec from_state = at.get(u, 2), n = hyperbolic_tangent(at.get(s.row, 2) + r * from_state);
    Index which = 0;
    for (Vec value : {r, z, n, from_state, (1 - z) * n + z * at.get(s.old_h)}) at.set(s.row, which++, value);
  }
  template <class U>
  static INLINE Vec backward(U at, Step s, Vec grad, float*, float* for_x, float* for_u) {
    const Vec r = at.get(s.row, 0), z = at.get(s.row, 1), n = at.get(s.row, 2);
    const Vec for_n = grad * (1 - z) * (1 - n * n);
    for (float* to : {for_x, for_u}) {
      at.set(to, 0, for_n * at.get(s.row, 3) * r * (1 - r));
      at.set(to, 1, grad * (at.get(s.old_h) - n) * z * (1 - z));
    }
    at.set(for_x, 2, for_n), at.set(for_u, 2, for_n * r);
    return grad * z;
  }
};

template <class Cell>
class Recurrence : public Routine {
 protected:
  explicit Recurrence(Given& given) : p_{given}, gates_(Cell::kGates * p_.size), pitch_(Cell::kVectors * p_.size + p_.projected),
        width_(p_.projected ? p_.projected : p_.size) {
    // Sequences that are a thread's own need no barrier, but then every thread reads all the weights.
    together_ = p_.batch < (gates_ * p_.size > kCachedFloats ? 8 : 1) * kRows * p_.threads;
    pieces = together_ ? ceil_div(gates_, kPanel) : p_.batch;
  }

  Index time(Index step) const { return p_.reverses ? p_.steps - 1 - step : step; }

  // A Step for each sequence. Before the first step lie the given states.
  struct Steps {
    Step first;
    Index h_pitch, c_pitch, pitch;

    INLINE Step of(Index row) const { return {first.old_h + row * h_pitch, first.old_c ? first.old_c + row * c_pitch : nullptr, first.row + row * pitch}; }
  };
  Steps steps_at(Index step, float* history, const float* first_h, const float* first_c) const {
    float* row = history + time(step) * p_.batch * pitch_;
    if (step == 0) return {{first_h, first_c, row}, width_, p_.size, pitch_};
    const float* before = history + time(step - 1) * p_.batch * pitch_;
    return {{before + pitch_ - width_, first_c ? before + gates_ : nullptr, row}, pitch_, pitch_, pitch_};
  }

  // Calls body(sequence, units) for this thread's share of `rows`, which have `size` units.
  template <class Body>
  static INLINE void for_units(Crew crew, Range rows, Index size, Body body) {
    const Index vectors = ceil_div(size, kLanes);
    const Range mine = crew.share(rows.size() * vectors);
    for (Index i = mine.begin / vectors; i * vectors < mine.end; ++i) {
      const Index begin = std::max<Index>(mine.begin - i * vectors, 0) * kLanes, end = std::min((mine.end - i * vectors) * kLanes, size);
      for_vectors(begin, end, [&](Index first, auto lanes) INLINE_LAMBDA { body(rows.begin + i, Units<decltype(lanes)>{first, size, lanes}); });
    }
    crew.sync();
  }

  // This thread's columns of `rows` times a factor that "pack_factor" made.
  static void multiply(Crew crew, const float* left, Index pitch, Index rows, const float* packed, Index depth, Index columns, const Target& target) {
    const Range panels = crew.share(ceil_div(columns, kPanel));
    const Index begin = panels.begin * kPanel, end = std::min(panels.end * kPanel, columns);
    for_blocks({0, depth}, kMaxDepth, [&](Range part) {
      const Index most = block_columns(part.size());
      for (Index first = begin; first < end; first += most) {
        const Index count = std::min(most, end - first);
        const float* block = packed + packed_floats(part.begin, columns) + first * part.size();
        const float* next = first + count < end ? block + count * part.size() : packed + packed_floats(part.end % depth, columns) + begin * part.size();
        Lookahead ahead(next, depth * (end - begin) > kCachedFloats, count * part.size(), 0, Lookahead::calls(rows, part.size(), count));
        multiply_block(left + part.begin, pitch, rows, block, part.size(), count, (part.begin ? target.continued() : target).from(0, first), ahead);
      }
    });
    crew.sync();
  }

  const Parameters p_;
  const Index gates_, pitch_, width_;  // of a row of gates, of one of `history`, and of h
  bool together_;
};

template <class Cell>
class Forward : public Recurrence<Cell> {
  using Base = Recurrence<Cell>;
  using Base::p_, Base::gates_, Base::pitch_, Base::width_;

 public:
  explicit Forward(Given& given) : Base(given), at_{given} { this->scratch_bytes = p_.batch * gates_ * sizeof(float); }

  void run(const Frame& frame) const override {
    float* u = static_cast<float*>(frame.scratch);
    in_crews(p_.threads, this->together_, [&](Crew crew) {
      const Range rows = Range{0, p_.batch}.piece(crew.number, crew.count);
      for (Index step = 0; step < p_.steps; ++step) {
        const auto steps = this->steps_at(step, frame[at_.history], frame[at_.state], frame[at_.cell]);
        const Step top = steps.of(rows.begin);
        const Target target{u + rows.begin * gates_, gates_, false, 1, frame[at_.bias]};
        Base::multiply(crew, top.old_h, steps.h_pitch, rows.size(), frame[at_.weights], width_, gates_, target);
        Base::for_units(crew, rows, p_.size, [&](Index row, auto at) INLINE_LAMBDA { Cell::forward(at, steps.of(row), u + row * gates_); });
        float* h = top.row + pitch_ - width_;
        if (p_.projected) Base::multiply(crew, h - p_.size, pitch_, rows.size(), frame[at_.projection], p_.size, width_, {h, pitch_});
      }
    });
  }

 private:
  struct Operands : Fields {
    Input NAMED(weights), NAMED(bias), NAMED(state);  // all weights are packed, and transposed
    OptionalInput NAMED(cell), NAMED(projection);
    Output NAMED(history);
  };

  const Operands at_;
};

template <class Cell>
class Backward : public Recurrence<Cell> {
  using Base = Recurrence<Cell>;
  using Base::p_, Base::gates_, Base::pitch_, Base::width_;

 public:
  explicit Backward(Given& given) : Base(given), grad_pitch_(Own{given}.grad_pitch), at_{given} {
    if (p_.projected) this->scratch_bytes = p_.batch * p_.size * sizeof(float);
  }

  void run(const Frame& frame) const override {
    float* unprojected = static_cast<float*>(frame.scratch);
    float *carried = frame[at_.state_grad], *cell = frame[at_.cell_grad];
    in_crews(p_.threads, this->together_, [&](Crew crew) {
      const Range rows = Range{0, p_.batch}.piece(crew.number, crew.count);
      for (Index step = p_.steps; step-- > 0;) {
        const Index first = this->time(step) * p_.batch;
        const auto steps = this->steps_at(step, const_cast<float*>(frame[at_.history]), frame[at_.state], frame[at_.cell]);
        const float* grad = frame[at_.grad] + first * grad_pitch_;
        float* for_x = frame[at_.for_x] + first * gates_;
        float* for_u = at_.for_u.is_present() ? frame[at_.for_u] + first * gates_ : for_x;
        auto total = [&](Index row, auto at) INLINE_LAMBDA { return at.get(carried + row * width_) + at.get(grad + row * grad_pitch_); };
        if (p_.projected) {
          float* for_h = frame[at_.for_h] + first * width_;
          Base::for_units(crew, rows, width_, [&](Index row, auto at) INLINE_LAMBDA { at.set(for_h + row * width_, 0, total(row, at)); });
          const Target target{unprojected + rows.begin * p_.size, p_.size};
          Base::multiply(crew, for_h + rows.begin * width_, width_, rows.size(), frame[at_.projection], width_, p_.size, target);
        }
        Base::for_units(crew, rows, p_.size, [&](Index row, auto at) INLINE_LAMBDA {
          const Vec incoming = p_.projected ? at.get(unprojected + row * p_.size) : total(row, at);
          const Vec direct = Cell::backward(at, steps.of(row), incoming, cell ? cell + row * p_.size : nullptr, for_x + row * gates_, for_u + row * gates_);
          if (!p_.projected) at.set(carried + row * width_, 0, direct);
        });
        const Target target{carried + rows.begin * width_, width_, !p_.projected};
        Base::multiply(crew, for_u + rows.begin * gates_, gates_, rows.size(), frame[at_.weights], gates_, width_, target);
      }
    });
  }

 private:
  struct Own : Fields {
    Index NAMED(grad_pitch);
  };
  struct Operands : Fields {
    Input NAMED(grad), NAMED(history), NAMED(weights), NAMED(state);  // all weights are packed
    OptionalInput NAMED(cell), NAMED(projection);
    // The states' gradients start as those of the last states, and end as those of the first.
    Output NAMED(for_x), NAMED(state_grad);
    OptionalOutput NAMED(for_u), NAMED(cell_grad);  // the former where it differs from `for_x`
    OptionalOutput NAMED(for_h);  // where h is projected
  };

  const Index grad_pitch_;
  const Operands at_;
};

struct Mode : Fields {
  std::string NAMED(mode);
};

template <template <class> class Kernel>
RoutinePtr of_mode(Given& given) {
  const std::string mode = Mode{given}.mode;
  if (mode == "lstm") return std::make_shared<Kernel<Lstm>>(given);
  if (mode == "gru") return std::make_shared<Kernel<Gru>>(given);
  if (mode == "rnn_relu") return std::make_shared<Kernel<Simple<true>>>(given);
  require(mode == "rnn_tanh", "unknown mode");
  return std::make_shared<Kernel<Simple<false>>>(given);
}

}  // namespace

RoutinePtr recurrence(const std::string& name, Given& given) {
  if (name == "recurrence") return of_mode<Forward>(given);
  return name == "recurrence_backward" ? of_mode<Backward>(given) : nullptr;
}

}  // namespace addback::ISA
