// ROIAlign on channels-last images. ops/definitions/vision/regions.py has the same arithmetic and refusals.
#include <utility>

#include "numbers.h"
#include "weighted_sums.h"
#include "writing.h"

namespace addback::ISA {
namespace {

struct Parameters : Fields {
  Index NAMED(images), NAMED(channels), NAMED(height), NAMED(width);  // of the data
  Index NAMED(regions), NAMED(rows), NAMED(columns);                  // of the output
  Index NAMED(sample_ratio), NAMED(max_samples), NAMED(threads);
  float NAMED(scale);
  bool NAMED(aligned), NAMED(adds);
};

// Keeps a product out of a fused multiply-add. A last digit decides how many samples there are, and which lie outside.
float rounded(float product) {
  const volatile float stored = product;
  return stored;
}

// A region along one axis.
struct Span {
  float start, step;
  double samples;  // in each bin

  Span(const Parameters& p, float from, float to, Index bins) {
    const float shift = p.aligned ? 0.5f : 0;
    start = rounded(from * p.scale) - shift;
    step = std::max(rounded(to * p.scale) - shift - start, p.aligned ? 0.f : 1.f) / bins;
    samples = p.sample_ratio > 0 ? p.sample_ratio : std::ceil(step);
  }
};

void check_span(const Parameters& p, float from, float to, Index bins) {
  const auto text = [](float value) { return number_text("%.8g", value); };
  if (p.aligned && to < from) throw BadData("a region in rois ends at " + text(to) + ", before its start at " + text(from));
  if (!(Span(p, from, to, bins).samples * bins <= p.max_samples))
    throw BadData("a region in rois from " + text(from) + " to " + text(to) + " needs over " + std::to_string(p.max_samples) + " samples");
}

void check_regions(const Parameters& p, const float* roi) {
  for (Index number = 0; number < p.regions; ++number, roi += 5) {
    const auto refuse = [=](const std::string& why) { throw BadData("row " + std::to_string(number) + " of rois " + why); };
    for (int i = 0; i < 5; ++i)
      if (!std::isfinite(roi[i])) refuse("holds " + number_text("%g", roi[i]) + ", expected finite numbers");
    if (roi[0] <= -1) continue;
    if (static_cast<double>(roi[0]) >= p.images) refuse("names image " + number_text("%.0f", std::trunc(roi[0])) + " of " + std::to_string(p.images));
    check_span(p, roi[2], roi[4], p.rows), check_span(p, roi[1], roi[3], p.columns);
  }
}

// The taps of each bin of one region along one axis, in a thread's scratch memory.
class Bins {
 public:
  static Index bytes(Index bins, Index size) { return round_up(bins * sizeof(Taps) + size * (sizeof(double) + bins * (sizeof(Index) + sizeof(float))), 64); }

  Bins(char* memory, Index bins, Index size)
      : bins_(bins), size_(size), taps_(reinterpret_cast<Taps*>(memory)), weights_(reinterpret_cast<double*>(taps_ + bins)),
        pixels_(reinterpret_cast<Index*>(weights_ + size)), shares_(reinterpret_cast<float*>(pixels_ + bins * size)) {
    std::fill_n(weights_, size, 0.);
  }

  Taps operator[](Index bin) const { return taps_[bin]; }

  void place(const Parameters& p, float from, float to) {
    const Span span(p, from, to, bins_);
    const float samples = span.samples;
    const double share = 1 / span.samples;
    for (Index bin = 0, used = 0; bin < bins_; ++bin) {
      const float first = span.start + rounded(bin * span.step);
      Range touched{size_, 0};
      for (Index sample = 0; sample < samples; ++sample) {
        const float point = first + (sample + 0.5f) * span.step / samples;
        if (!(point >= -1 && point <= size_)) continue;
        const float inside = std::clamp<float>(point, 0, size_ - 1);
        const Index low = inside, high = low + (inside > low);
        weights_[low] += share * (1 - (inside - low)), weights_[high] += share * (inside - low);
        touched = {std::min(touched.begin, low), std::max(touched.end, high + 1)};
      }
      taps_[bin] = {pixels_ + used, shares_ + used, 0};
      for (Index pixel = touched.begin; pixel < touched.end; ++pixel)
        if (const float weight = std::exchange(weights_[pixel], 0)) pixels_[used] = pixel, shares_[used++] = weight, ++taps_[bin].count;
    }
  }

 private:
  Index bins_, size_;
  Taps* taps_;
  double* weights_;  // of each pixel; zeros between uses
  Index* pixels_;
  float* shares_;
};

struct Region {
  Bins rows, columns;

  static Index bytes(const Parameters& p) { return Bins::bytes(p.rows, p.height) + Bins::bytes(p.columns, p.width); }
  Region(const Parameters& p, char* memory) : rows(memory, p.rows, p.height), columns(memory + Bins::bytes(p.rows, p.height), p.columns, p.width) {}
  void place(const Parameters& p, const float* roi) { rows.place(p, roi[2], roi[4]), columns.place(p, roi[1], roi[3]); }
};

struct Forward : Routine {
  struct Operands : Fields {
    Input NAMED(data), NAMED(rois);
    Output NAMED(out);
  };

  explicit Forward(Given& given) : p_{given}, at_{given} { scratch_bytes = p_.threads * Region::bytes(p_); }

  void run(const Frame& frame) const override {
    check_regions(p_, frame[at_.rois]);
    const Index channels = p_.channels, line = p_.columns * channels, total = p_.regions * p_.rows * line;
    const bool adds = p_.adds, streams = !adds && total >= kStreamedFloats && channels % kLanes == 0 && can_stream_to(frame[at_.out]);
    const Index chunk = p_.regions >= 4 * p_.threads ? p_.rows : 1;
    in_crews(total < kParallelWork ? 1 : p_.threads, false, [&, channels, adds, streams](Crew crew) {
      Region region(p_, static_cast<char*>(frame.scratch) + crew.number * Region::bytes(p_));
      const float* placed = nullptr;
#pragma omp for schedule(dynamic, chunk) nowait
      for (Index row = 0; row < p_.regions * p_.rows; ++row) {
        const float* roi = frame[at_.rois] + row / p_.rows * 5;
        float* out = frame[at_.out] + row * line;
        if (roi[0] <= -1) {
          if (!adds) std::fill_n(out, line, 0.f);
          continue;
        }
        if (std::exchange(placed, roi) != roi) region.place(p_, roi);
        const float* image = frame[at_.data] + static_cast<Index>(roi[0]) * p_.height * p_.width * channels;
        const Taps rows = region.rows[row % p_.rows];
        for (Index column = 0; column < p_.columns; ++column, out += channels)
          weighted_sum(image, p_.width, channels, {0, channels}, rows, region.columns[column], [=](Index c, Vec sum, auto lanes) INLINE_LAMBDA {
            streams ? stream(out + c, sum) : store_or_add(out + c, sum, lanes, adds);
          });
      }
      end_streams();
    });
  }

  const Parameters p_;
  const Operands at_;
};

// A thread sums all that a few channels of one image get, in float64.
struct Backward : Routine {
  struct Operands : Fields {
    Input NAMED(grad), NAMED(rois);
    Output NAMED(out);
  };

  explicit Backward(Given& given) : p_{given}, at_{given} { scratch_bytes = threads() * thread_bytes(); }

  Index blocks() const { return ceil_div(p_.channels, kLine); }
  Index threads() const { return std::min(p_.threads, p_.images * blocks()); }
  Index thread_bytes() const { return Region::bytes(p_) + p_.height * p_.width * kLine * sizeof(double); }

  void run(const Frame& frame) const override {
    check_regions(p_, frame[at_.rois]);
    in_crews(threads(), false, [&](Crew crew) {
      char* memory = static_cast<char*>(frame.scratch) + crew.number * thread_bytes();
      Region region(p_, memory);
      double* sums = reinterpret_cast<double*>(memory + Region::bytes(p_));
      const Index pixels = p_.height * p_.width, channels = p_.channels;
      const Range own = Range{0, p_.images * blocks()}.piece(crew.number, crew.count);
      for (Index piece = own.begin; piece < own.end; ++piece) {
        const Index image = piece / blocks(), first = piece % blocks() * kLine, count = std::min(kLine, channels - first);
        std::fill_n(sums, pixels * kLine, 0.);
        for (Index number = 0; number < p_.regions; ++number) {
          const float* roi = frame[at_.rois] + number * 5;
          if (roi[0] <= -1 || static_cast<Index>(roi[0]) != image) continue;
          region.place(p_, roi);
          spread(frame[at_.grad] + number * p_.rows * p_.columns * channels + first, count, region, sums);
        }
        float* out = frame[at_.out] + image * pixels * channels + first;
        for (Index pixel = 0; pixel < pixels; ++pixel, out += channels)
          for (Index c = 0; c < count; ++c) out[c] = sums[pixel * kLine + c] + (p_.adds ? out[c] : 0);
      }
    });
  }

  void spread(const float* grad, Index count, const Region& region, double* sums) const {
    for (Index row = 0; row < p_.rows; ++row)
      for (Index column = 0; column < p_.columns; ++column, grad += p_.channels) {
        __builtin_prefetch(grad + 8 * p_.channels);
        double terms[kLine] = {};
        std::copy_n(grad, count, terms);
        const Taps ys = region.rows[row], xs = region.columns[column];
        for (Index i = 0; i < ys.count; ++i)
          for (Index j = 0; j < xs.count; ++j) {
            const double share = static_cast<double>(ys.shares[i]) * xs.shares[j];
            double* pixel = sums + (ys.pixels[i] * p_.width + xs.pixels[j]) * kLine;
#pragma omp simd
            for (Index c = 0; c < kLine; ++c) pixel[c] += share * terms[c];
          }
      }
  }

  const Parameters p_;
  const Operands at_;
};

}  // namespace

RoutinePtr roi_align(const std::string& name, Given& given) {
  if (name == "roi_align") return std::make_shared<Forward>(given);
  if (name == "roi_align_backward") return std::make_shared<Backward>(given);
  return nullptr;
}

}  // namespace addback::ISA
