// RROIAlign on channels-last data, and PSROIPooling and DeformablePSROIPooling on the default layout.
#include <cmath>

#include "numbers.h"

namespace addback::ISA {
namespace {

struct Parameters : Fields {
  Index NAMED(batch), NAMED(channels), NAMED(height), NAMED(width), NAMED(regions), NAMED(max_samples);
  Index NAMED(rows), NAMED(columns), NAMED(samples);  // of bins, and along one side of a bin
  double NAMED(scale);
};

void check_rois(const Parameters& p, const float* rois, Index length) {
  for (Index r = 0; r < p.regions; ++r, rois += length) {
    const auto refuse = [&](const std::string& why) { throw BadData("row " + std::to_string(r) + " of rois " + why); };
    for (Index i = 0; i < length; ++i) {
      if (!std::isfinite(rois[i])) refuse("holds " + number_text("%g", rois[i]) + ", expected finite numbers");
    }
    const double image = std::trunc(rois[0]);
    if (image >= p.batch) refuse("names image " + number_text("%.0f", image) + " of " + std::to_string(p.batch));
  }
}

// The four pixels around a point, which is first moved into the image.
struct Corners {
  INLINE Corners(const Parameters& p, double y, double x) {
    y = std::clamp<double>(y, 0, p.height - 1), x = std::clamp<double>(x, 0, p.width - 1);
    const Index top = y, left = x;
    down = y - top, across = x - left;
    for (int k = 0; k < 4; ++k) pixels[k] = (top + (k & 2 && y > top)) * p.width + left + (k & 1 && x > left);
  }
  INLINE float along_y(int k) const { return k & 2 ? down : 1 - down; }
  INLINE float along_x(int k) const { return k & 1 ? across : 1 - across; }
  INLINE float weight(int k) const { return along_y(k) * along_x(k); }

  Index pixels[4];
  float down, across;
};

struct Turned : Routine {
  struct Operands : Fields {
    Input NAMED(data), NAMED(rois);
    Output NAMED(out);
  };
  explicit Turned(Given& given) : p_{given}, at_{given} {}

  double side(float size) const { return std::max(size * float(p_.scale), 1.0f); }
  double samples(double step) const { return p_.samples > 0 ? p_.samples : std::ceil(step); }

  void run(const Frame& frame) const override {
    const float* rois = frame[at_.rois];
    check_rois(p_, rois, 6);
    for (const float* roi = rois; roi < rois + 6 * p_.regions; roi += 6) {
      const double count = samples(side(roi[4]) / p_.rows) * samples(side(roi[3]) / p_.columns);
      if (roi[0] > -1 && count * p_.rows * p_.columns > p_.max_samples) {
        throw BadData("a region in rois needs over " + std::to_string(p_.max_samples) + " samples");
      }
    }
    const Index size = p_.rows * p_.columns * p_.channels;
    parallel_for(p_.regions, 4 * p_.regions * size, [&](Index begin, Index end) {
      std::fill(frame[at_.out] + begin * size, frame[at_.out] + end * size, 0.0f);
      for (Index r = begin; r < end; ++r) {
        if (rois[6 * r] > -1) pool(frame[at_.data], rois + 6 * r, frame[at_.out] + r * size);
      }
    });
  }

  void pool(const float* data, const float* roi, float* out) const {
    const Parameters p = p_;
    data += Index(roi[0]) * p.height * p.width * p.channels;
    const double height = side(roi[4]), width = side(roi[3]), tall = height / p.rows, wide = width / p.columns;
    const double angle = roi[5] * (M_PI / 180), cos = std::cos(angle), sin = std::sin(angle);
    const double centre_x = roi[1] * float(p.scale), centre_y = roi[2] * float(p.scale);
    const Index down = samples(tall), across = samples(wide);
    const float share = 1.0 / (down * across);
    for (Index bin = 0; bin < p.rows * p.columns; ++bin, out += p.channels) {
      for (Index i = 0; i < down; ++i) {
        for (Index j = 0; j < across; ++j) {
          const double v = (bin / p.columns + (i + 0.5) / down) * tall - height / 2;
          const double u = (bin % p.columns + (j + 0.5) / across) * wide - width / 2;
          const double y = centre_y + v * cos - u * sin, x = centre_x + u * cos + v * sin;
          if (!(y >= -1 && y <= p.height && x >= -1 && x <= p.width)) continue;
          const Corners corners(p, y, x);
          for_vectors(0, p.channels, [&](Index c, auto lanes) INLINE_LAMBDA {
            Vec value{};
            for (int k = 0; k < 4; ++k) {
              value += corners.weight(k) * load(data + corners.pixels[k] * p.channels + c, lanes);
            }
            store(out + c, load(out + c, lanes) + share * value, lanes);
          });
        }
      }
    }
  }

  const Parameters p_;
  const Operands at_;
};

struct Grouped : Routine {
  struct GroupedParameters : Fields {
    Parameters NAMED(bins);
    Index NAMED(outputs), NAMED(groups);
  };
  struct Operands : Fields {
    Input NAMED(data), NAMED(rois);
    Output NAMED(out);
  };
  explicit Grouped(Given& given) : g_{given}, at_{given} {}

  // The pixels of one bin along one axis, for a region from `first` to `last`.
  struct Span {
    INLINE Span(float first, float last, float scale, Index bin, Index bins, Index size) {
      // Volatile, because a fused multiply-add would move an edge that falls on a pixel's border.
      const volatile float low = std::round(first) * scale, high = (std::round(last) + 1) * scale;
      const float step = std::max(high - low, 0.1f) / bins;
      const volatile float before = bin * step, after = (bin + 1) * step;
      const auto inside = [&](float edge) { return edge > 0 ? Index(std::min<double>(edge, size)) : 0; };
      begin = inside(std::floor(before + low)), end = inside(std::ceil(after + low));
    }
    Index begin, end;
  };

  void run(const Frame& frame) const override {
    const Parameters p = g_.bins;
    check_rois(p, frame[at_.rois], 5);
    const Index bins = p.rows * p.columns, plane = p.height * p.width;
    parallel_for(p.regions * bins, p.regions * g_.outputs * (bins + plane / 4), [&](Index begin, Index end) {
      for (Index n = begin; n < end; ++n) {
        const Index region = n / bins, i = n % bins / p.columns, j = n % p.columns;
        const float* roi = frame[at_.rois] + 5 * region;
        const Span ys(roi[2], roi[4], p.scale, i, p.rows, p.height), xs(roi[1], roi[3], p.scale, j, p.columns, p.width);
        const bool is_filled = roi[0] > -1 && ys.end > ys.begin && xs.end > xs.begin;
        const Index group = i * g_.groups / p.rows * g_.groups + j * g_.groups / p.columns;
        for (Index output = 0; output < g_.outputs; ++output) {
          const Index channel = output * g_.groups * g_.groups + group;
          frame[at_.out][(region * g_.outputs + output) * bins + n % bins] =
              is_filled ? mean(frame[at_.data] + (Index(roi[0]) * p.channels + channel) * plane, ys, xs) : 0;
        }
      }
    });
  }

  INLINE float mean(const float* plane, Span ys, Span xs) const {
    double sum = 0;
    for (Index y = ys.begin; y < ys.end; ++y) {
      for (Index x = xs.begin; x < xs.end; ++x) sum += plane[y * g_.bins.width + x];
    }
    return sum / ((ys.end - ys.begin) * (xs.end - xs.begin));
  }

  const GroupedParameters g_;
  const Operands at_;
};

struct MovedParameters : Fields {
  Parameters NAMED(bins);
  Index NAMED(outputs), NAMED(groups), NAMED(parts), NAMED(classes), NAMED(trans_size);
  double NAMED(trans_std);
};

// One value of the output of DeformablePSROIPooling.
struct Bin {
  Index position, plane;  // in the output, and that of its channel in the data
  Index moves[2];         // in trans: to the right, and down
  double first[2], size[2];  // x and y: its first sample, and the size of the region

  // Visits the samples that count, and returns the share of each.
  template <class Visit>
  INLINE float for_samples(const Parameters& p, Visit visit) const {
    const double step_x = size[0] / (p.columns * p.samples), step_y = size[1] / (p.rows * p.samples);
    Index count = 0;
    for (Index i = 0; i < p.samples; ++i) {
      for (Index j = 0; j < p.samples; ++j) {
        const double y = first[1] + i * step_y, x = first[0] + j * step_x;
        if (y >= -0.5 && y <= p.height - 0.5 && x >= -0.5 && x <= p.width - 0.5) visit(Corners(p, y, x)), ++count;
      }
    }
    return 1.0f / std::max<Index>(count, 1);
  }
};

struct Moved : Routine {
  struct Operands : Fields {
    OptionalInput NAMED(grad);
    Input NAMED(data), NAMED(rois);
    OptionalInput NAMED(trans);
    OptionalOutput NAMED(out), NAMED(data_grad), NAMED(trans_grad);
  };
  explicit Moved(Given& given) : m_{given}, at_{given} {}

  void run(const Frame& frame) const override {
    const Parameters& p = m_.bins;
    const float *grad = frame[at_.grad], *data = frame[at_.data], *trans = frame[at_.trans];
    check_rois(p, frame[at_.rois], 5);
    const Index moves = trans ? 2 * m_.classes * m_.parts * m_.parts : 0;
    for (Index i = 0; i < p.regions * moves; ++i) {
      if (std::isfinite(trans[i]) || frame[at_.rois][i / moves * 5] <= -1) continue;
      throw BadData("row " + std::to_string(i / moves) + " of trans is not finite");
    }
    if (float* out = frame[at_.out]) {
      std::fill_n(out, p.regions * m_.outputs * p.rows * p.columns, 0.0f);
      for_bins(frame, false, [&](const Bin& bin) {
        double sum = 0;
        const float share = bin.for_samples(p, [&](const Corners& c) INLINE_LAMBDA {
          float value = 0;
          for (int k = 0; k < 4; ++k) value += c.weight(k) * data[bin.plane + c.pixels[k]];
          sum += value;
        });
        out[bin.position] = sum * share;
      });
    }
    if (float* data_grad = frame[at_.data_grad]) {
      std::fill_n(data_grad, p.batch * p.channels * p.height * p.width, 0.0f);
      for_bins(frame, true, [&](const Bin& bin) {
        const float each = grad[bin.position] * bin.for_samples(p, [](const Corners&) {});
        bin.for_samples(p, [&](const Corners& c) INLINE_LAMBDA {
          for (int k = 0; k < 4; ++k) data_grad[bin.plane + c.pixels[k]] += each * c.weight(k);
        });
      });
    }
    if (float* trans_grad = frame[at_.trans_grad]) {
      std::fill_n(trans_grad, m_.trans_size, 0.0f);
      for_bins(frame, false, [&](const Bin& bin) {
        float slopes[2] = {};
        const float share = bin.for_samples(p, [&](const Corners& c) INLINE_LAMBDA {
          for (int k = 0; k < 4; ++k) {
            const float value = data[bin.plane + c.pixels[k]];
            slopes[0] += (k & 1 ? value : -value) * c.along_y(k);
            slopes[1] += (k & 2 ? value : -value) * c.along_x(k);
          }
        });
        for (int axis = 0; axis < 2; ++axis) {
          trans_grad[bin.moves[axis]] += slopes[axis] * share * grad[bin.position] * m_.trans_std * bin.size[axis];
        }
      });
    }
  }

  // Threads share out the regions, or else the output's channels, no two of which read one plane.
  template <class Visit>
  void for_bins(const Frame& frame, bool by_channel, Visit visit) const {
    const Parameters& p = m_.bins;
    const Index work = 4 * p.regions * m_.outputs * p.rows * p.columns * p.samples * p.samples;
    parallel_for(by_channel ? m_.outputs : p.regions, work, [&](Index begin, Index end) {
      for (Index outer = begin; outer < end; ++outer) {
        for (Index inner = 0; inner < (by_channel ? p.regions : m_.outputs); ++inner) {
          for_channel(frame, by_channel ? inner : outer, by_channel ? outer : inner, visit);
        }
      }
    });
  }

  template <class Visit>
  INLINE void for_channel(const Frame& frame, Index region, Index output, Visit visit) const {
    const Parameters& p = m_.bins;
    const float *roi = frame[at_.rois] + 5 * region, *trans = frame[at_.trans];
    if (roi[0] <= -1) return;
    const Index kind = region * m_.classes + output * m_.classes / m_.outputs;
    Bin bin;
    double corner[2];
    for (int axis = 0; axis < 2; ++axis) {
      const double first = std::round(roi[1 + axis]), last = std::round(roi[3 + axis]);
      corner[axis] = first * p.scale - 0.5, bin.size[axis] = std::max((last + 1 - first) * p.scale, 0.1);
    }
    for (Index i = 0; i < p.rows; ++i) {
      const Index group_row = output * m_.groups + i * m_.groups / p.rows, part_row = i * m_.parts / p.rows;
      for (Index j = 0; j < p.columns; ++j) {
        const Index channel = group_row * m_.groups + j * m_.groups / p.columns;
        bin.position = ((region * m_.outputs + output) * p.rows + i) * p.columns + j;
        bin.plane = (Index(roi[0]) * p.channels + channel) * p.height * p.width;
        for (int axis = 0; axis < 2; ++axis) {
          bin.moves[axis] = ((2 * kind + axis) * m_.parts + part_row) * m_.parts + j * m_.parts / p.columns;
          const double move = trans ? trans[bin.moves[axis]] * m_.trans_std : 0;
          bin.first[axis] = corner[axis] + (axis ? i : j) * bin.size[axis] / p.rows + move * bin.size[axis];
        }
        visit(bin);
      }
    }
  }

  const MovedParameters m_;
  const Operands at_;
};

}  // namespace

RoutinePtr sampled_regions(const std::string& name, Given& given) {
  if (name == "turned_regions") return std::make_shared<Turned>(given);
  if (name == "grouped_regions") return std::make_shared<Grouped>(given);
  return name == "moved_regions" ? std::make_shared<Moved>(given) : nullptr;
}

}  // namespace addback::ISA
