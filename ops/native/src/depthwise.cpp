// Convolution with groups that fit into a vector, vectorised over channels. A group has as many
// filters as channels, a power of two; with one, it is a depthwise convolution.
//
// Channel c feeds filter c ^ d for each d below the group's size. So each such diagonal is a depthwise
// convolution and an exchange of lanes, and no group meets another's values. The weights are packed
// as [diagonal][tap][channel].
#include "bands.h"
#include "pieces.h"
#include "weights.h"

namespace addback::ISA {
namespace {

constexpr int kMaxLines = 128;
constexpr Index kSlice = 32;  // channels that stay with one thread

template <int N>
using Constant = std::integral_constant<int, N>;

// Lane i gets lane i ^ bits.
INLINE Vec exchanged(Vec values, int bits) {
#ifdef __clang__
  Vec found;
  for (int i = 0; i < kLanes; ++i) found[i] = values[i ^ bits];
  return found;
#else
  Mask lanes;
  UNROLL for (int i = 0; i < kLanes; ++i) lanes[i] = i;
  return __builtin_shuffle(values, lanes ^ bits);
#endif
}

// The rows of the source that a row of windows reads, without those in the padding.
struct Lines {
  int count = 0;
  Index source[kMaxLines], weight[kMaxLines];

  Lines(const Sweep& s, const Pixel& p) {
    Index tap = 0;
    for (const Index z : s.z.taps)
      for (const Index y : s.y.taps) {
        source[count] = s.source_row(p, z, y), weight[count] = tap * s.channels;
        count += source[count] >= 0, tap += s.x.tap_count();
      }
  }
};

// Some neighbouring pixels of a row. With a `Width`, that many taps lie side by side, and each
// element is loaded once for all the windows that hold it. Otherwise the taps are taken one by one.
template <int Count, int Width, int Stride>
struct Pixels {
  static constexpr int count = Count, width = Width ? Width : 1, span = (Count - 1) * Stride + Width;
  const Lines& lines;
  const Axis& x;
  Index column;  // of the source, where the first window has its tap 0
  Index target;  // the first one's number in the output
  Index channels;
  int line_count = lines.count;
  Index left = column + x.taps[0], room = x.size - left;  // of the first element that they read

  // Calls visit(offset of a weight, each) for `width` taps at a time, where each(use) calls
  // use(tap, pixel, value) for all that they read.
  template <class Lanes, class Visit>
  INLINE void each_run(const float* source, Lanes lanes, Visit visit) const {
    for (int line = 0; line < line_count; ++line) {
      const float* row = source + lines.source[line];
      if constexpr (Width > 0) {
        visit(lines.weight[line], [&](auto use) INLINE_LAMBDA {
          const float* in = row + left * channels;
          UNROLL for (int i = 0; i < span; ++i, in += channels) {
            if ((i < Width / 2 && left + i < 0) || (i >= span - Width / 2 && i >= room)) continue;
            Vec value = load(in, lanes);
            keep_in_register(value);
            UNROLL for (int tap = 0; tap < Width; ++tap)
              if (i >= tap && (i - tap) % Stride == 0 && (i - tap) / Stride < Count) use(tap, (i - tap) / Stride, value);
          }
        });
      } else {
        for (Index tap = 0; tap < x.tap_count(); ++tap) {
          if (Count == 1 && !x.holds(column + x.taps[tap])) continue;
          visit(lines.weight[line] + tap * channels, [&](auto use) INLINE_LAMBDA {
            UNROLL for (int p = 0; p < Count; ++p) use(0, p, load(row + (column + x.taps[tap] + p * x.step) * channels, lanes));
          });
        }
      }
    }
  }

  // Else the compiler loads it again for each use.
  static INLINE void keep_in_register([[maybe_unused]] Vec& value) {
#ifdef __AVX2__
    asm("" : "+v"(value));
#endif
  }
};

// The walk along rows that the convolution and its weight gradient share.
class Walk {
 public:
  explicit Walk(const Sweep& sweep) : sweep_(sweep), group_size(sweep.channels / sweep.groups) {
    require(sweep.z.tap_count() * sweep.y.tap_count() <= kMaxLines, "too many taps");
    require(sweep.channels == sweep.filters && kLanes % group_size == 0, "the groups do not fit into vectors");
    const Axis& x = sweep.x;
    const Index taps = x.tap_count();
    const bool is_common = ((taps == 3 || taps == 5) && x.step <= 2) || (taps == 7 && x.step == 1);
    width_ = is_common && x.has_no_gaps() ? taps : 0;
    inner_ = x.windows_within(x.taps.front() + width_ / 2, x.taps.back() - width_ / 2);
  }

  // Calls body(some pixels) for all of `pixels`.
  template <class Body>
  INLINE void for_pixels(Range pixels, Body body) const {
    const Axis& x = sweep_.x;
    sweep_.for_rows(pixels, [&](const Pixel& first, Index, Index count) INLINE_LAMBDA {
      const Lines lines(sweep_, first);
      Index at = first.column, target = sweep_.target_pixel(first);
      const Index end = at + count, inner_end = std::min(end, inner_.end);
      auto take = [&](Index limit, auto count, auto width, auto stride) INLINE_LAMBDA {
        for (; at + count <= limit; at += count, target += count * x.spacing)
          body(Pixels<count(), width(), stride()>{lines, x, at * x.step, target, sweep_.channels});
      };
      auto take_inner = [&](auto width, auto stride) INLINE_LAMBDA {
        take(inner_end, Constant<7>(), width, stride), take(inner_end, Constant<4>(), width, stride);
        take(inner_end, Constant<1>(), width, stride);
      };
      take(std::min(end, inner_.begin), Constant<1>(), Constant<0>(), Constant<0>());
      if (width_ == 3) x.step == 1 ? take_inner(Constant<3>(), Constant<1>()) : take_inner(Constant<3>(), Constant<2>());
      if (width_ == 5) x.step == 1 ? take_inner(Constant<5>(), Constant<1>()) : take_inner(Constant<5>(), Constant<2>());
      if (width_ == 7) take_inner(Constant<7>(), Constant<1>());
      if (width_ == 0) take_inner(Constant<0>(), Constant<0>());
      take(end, Constant<1>(), Constant<0>(), Constant<0>());
    });
  }

  // The hardware does not follow a walk down the channels of several pixels at once.
  template <class P>
  INLINE void fetch_ahead(const P& pixels, const float* source, const float* target, Index pitch) const {
    const Axis& x = sweep_.x;
    const Index channels = sweep_.channels, span = P::count * x.step * channels;
    if (sweep_.images * sweep_.z.size * sweep_.y.size * x.size * channels < 4 * kCachedFloats) return;
    for (Index line = std::max<Index>(pixels.lines.count - sweep_.y.step, 0); line < pixels.lines.count; ++line)
      prefetch(source + pixels.lines.source[line] + (pixels.column + x.taps.back()) * channels + span, span);
    for (Index p = P::count; p < 2 * P::count; ++p) prefetch(target + (pixels.target + p * x.spacing) * pitch, channels);
  }

 private:
  const Sweep& sweep_;
  Index width_;
  Range inner_;  // the columns that need no test of each tap

 public:
  const int group_size;
};

class Forward : public Banded {
 public:
  explicit Forward(Given& given) : Banded(given), walk_(sweep_) {
    wants_bands = walk_.group_size == 1;
    // Whole rows are shared out where there are enough, and else their channels or columns too.
    const Index parts = p_.threads > 1 ? ceil_div(4 * p_.threads, sweep_.rows()) : 1;
    slices_ = std::min(parts, ceil_div(sweep_.channels, kSlice));
    spans_ = std::min(ceil_div(parts, slices_), ceil_div(sweep_.x.windows, 7));
    pieces = sweep_.rows() * spans_ * slices_;
  }

  void run(const Frame& frame) const override {
    share_pieces(p_.threads, pieces, [&](int, auto each) {
      if (pieces == sweep_.rows()) return each([&](Range rows) { run_rows(frame, rows, false); });
      each(one_by_one([&](Index piece) {
        const Index span = piece / slices_, start = span / spans_ * sweep_.x.windows;
        const Range slice = Range{0, ceil_div(sweep_.channels, kSlice)}.piece(piece % slices_, slices_);
        compute(frame, Range{start, start + sweep_.x.windows}.piece(span % spans_, spans_),
                {slice.begin * kSlice, std::min(slice.end * kSlice, sweep_.channels)}, false);
      }));
    });
  }

  void run_rows(const Frame& frame, Range rows, bool is_cached) const override {
    compute(frame, {rows.begin * sweep_.x.windows, rows.end * sweep_.x.windows}, {0, sweep_.channels}, !is_cached);
  }

 private:
  void compute(const Frame& frame, Range pixels, Range channels, bool fetches) const {
    const Epilogue epilogue(frame, p_, at_, sweep_.filters);
    const float *data = frame[at_.data], *weights = frame[at_.weights];
    walk_.for_pixels(pixels, [&](auto some) {
      if (fetches) walk_.fetch_ahead(some, data, epilogue.out, epilogue.pitch);
      convolve(some, channels, data, weights, epilogue);
    });
  }

  template <class P>
  __attribute__((noinline)) void convolve(const P& some, Range channels, const float* source, const float* weights, const Epilogue& given) const {
    const P pixels = some;  // as locals, they need not be read again after each store
    const Epilogue epilogue = given;
    const Index spacing = sweep_.x.spacing, diagonal_floats = sweep_.taps() * pixels.channels;
    const int last = walk_.group_size - 1;
    for_vectors(channels.begin, channels.end, [&](Index c, auto lanes) INLINE_LAMBDA {
      Vec sums[P::count];
      const Vec bias = last ? exchanged(epilogue.bias_at(c, lanes), last) : epilogue.bias_at(c, lanes);
      UNROLL for (Vec& sum : sums) sum = bias;
      // The sums lie in the lanes of the channels that feed them, which for diagonal 0 are their own.
      for (int diagonal = last;; --diagonal) {
        pixels.each_run(source + c, lanes, [&](Index first, auto each) INLINE_LAMBDA {
          Vec taps[P::width];
          UNROLL for (int i = 0; i < P::width; ++i) taps[i] = load(weights + diagonal * diagonal_floats + first + i * pixels.channels + c, lanes);
          each([&](int tap, int p, Vec value) INLINE_LAMBDA { sums[p] += taps[tap] * value; });
        });
        if (diagonal == 0) break;
        UNROLL for (Vec& sum : sums) sum = exchanged(sum, diagonal ^ (diagonal - 1));
      }
      epilogue.finish_all(lanes, [&](auto visit) INLINE_LAMBDA {
        UNROLL for (int p = 0; p < P::count; ++p) visit(sums[p], pixels.target + p * spacing, c);
      });
    });
  }

  const Walk walk_;
  Index slices_, spans_;  // of the channels and of the columns, in each row
};

class Weights : public Routine {
 public:
  explicit Weights(Given& given)
      : sweep_{given}, walk_(sweep_), p_{given}, at_{given}, diagonal_floats_(sweep_.taps() * sweep_.channels),
        size_(skewed(walk_.group_size * diagonal_floats_)) {
    scratch_bytes = 2 * p_.threads * size_ * sizeof(float);
    table_bytes = sweep_.table_bytes();
    pieces = sweep_.pixels();
  }

  void run(const Frame& frame) const override {
    float* scratch = static_cast<float*>(frame.scratch);
    const float *grad = frame[at_.grad], *data = frame[at_.data];
    in_crews(p_.threads, false, [&](Crew crew) {
      const Index size = size_;
      float *total = scratch + crew.number * size, *recent = total + p_.threads * size;
      std::fill_n(total, size, 0.f);
      // Two levels of sums keep the rounding error of a long one small.
      const Range mine = Range{0, sweep_.pixels()}.piece(crew.number, crew.count);
      for_blocks(mine, std::max<Index>(1024, mine.size() / 1024), [&](Range pixels) {
        std::fill_n(recent, size, 0.f);
        walk_.for_pixels(pixels, [&](auto some) {
          walk_.fetch_ahead(some, data, grad, sweep_.channels);
          add(some, grad, data, recent);
        });
        for (Index i = 0; i < size; ++i) total[i] += recent[i];
      });
      reduce(whole_team(), scratch, frame[at_.out]);
    });
  }

 private:
  template <class P>
  __attribute__((noinline)) void add(const P& some, const float* grad, const float* source, float* sums) const {
    const P pixels = some;
    const Index diagonal_floats = diagonal_floats_;
    const int last = walk_.group_size - 1;
    for_vectors(0, pixels.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
      Vec grads[P::count];
      UNROLL for (int p = 0; p < P::count; ++p) grads[p] = load(grad + (pixels.target + p) * pixels.channels + c, lanes);
      for (int diagonal = 0;; ++diagonal) {
        pixels.each_run(source + c, lanes, [&](Index first, auto each) INLINE_LAMBDA {
          float* to = sums + diagonal * diagonal_floats + first + c;
          Vec taps[P::width];
          UNROLL for (int i = 0; i < P::width; ++i) taps[i] = load(to + i * pixels.channels, lanes);
          each([&](int tap, int p, Vec value) INLINE_LAMBDA { taps[tap] += grads[p] * value; });
          UNROLL for (int i = 0; i < P::width; ++i) store(to + i * pixels.channels, taps[i], lanes);
        });
        if (diagonal == last) break;
        UNROLL for (Vec& one : grads) one = exchanged(one, diagonal ^ (diagonal + 1));
      }
    });
  }

  // Adds up the threads' sums into [filter][channel of its group][tap].
  void reduce(const Crew& team, const float* sums, float* gradient) const {
    team.sync();
    const Index channels = sweep_.channels, taps = sweep_.taps(), size = walk_.group_size;
    const Range mine = team.share(ceil_div(channels, kLanes));
    for_vectors(mine.begin * kLanes, std::min(mine.end * kLanes, channels), [&](Index first, auto lanes) {
      for (Index diagonal = 0; diagonal < size && mine.size(); ++diagonal)
        for (Index tap = 0; tap < taps; ++tap) {
          Vec total{};
          for (int set = 0; set < team.size; ++set) total += load(sums + set * size_ + (diagonal * taps + tap) * channels + first, lanes);
          for (int lane = 0; lane < lanes.count; ++lane) {
            float& element = gradient[(((first + lane) ^ diagonal) * size + (lane & (size - 1))) * taps + tap];
            element = p_.adds ? element + total[lane] : total[lane];
          }
        }
    });
  }

  const Sweep sweep_;
  const Walk walk_;
  const WeightGradientParameters p_;
  const WeightGradientOperands at_;
  const Index diagonal_floats_, size_;
};

class Pack : public Routine {
 public:
  explicit Pack(Given& given) : view_{given}, at_{given} { table_bytes = bytes_of(view_.slots); }

  void run(const Frame& frame) const override {
    const Index size = view_.depth, channels = view_.groups * size, kernel = view_.slots.size(), taps = view_.taps();
    const float* factors = frame[at_.factors];
    parallel_for(view_.groups, channels * size * kernel, [&](Index begin, Index end) {
      for (Index first = begin * size; first < end * size; first += size)
        for (Index row = 0; row < size; ++row)
          for (Index column = 0; column < size; ++column) {
            const float* from = frame[at_.weights] + first * size * kernel + row * view_.depth_stride + column * view_.column_stride;
            float* to = frame[at_.out] + (row ^ column) * taps * channels + first + row;
            const float factor = factors ? factors[first + column] : 1;
            for (Index i = 0; i < kernel; ++i)
              if (view_.slots[i] >= 0) to[view_.slots[i] * channels] = from[i] * factor;
          }
    });
  }

 private:
  const WeightView view_;
  const PackOperands at_;
};

}  // namespace

RoutinePtr depthwise(const std::string& name, Given& given) {
  if (name == "depthwise") return std::make_shared<Forward>(given);
  if (name == "depthwise_pack") return std::make_shared<Pack>(given);
  if (name == "depthwise_weights") return std::make_shared<Weights>(given);
  return nullptr;
}

}  // namespace addback::ISA
