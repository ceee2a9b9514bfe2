// Depthwise convolution of codes. It multiplies in float32, as no instruction on bytes adds along taps.
#include "integer_epilogue.h"
#include "pieces.h"

namespace addback::ISA {
namespace {

constexpr int kPixels = 7;  // at a time, which divides the widths that most networks have

class Depthwise : public IntegerConvolution {
 public:
  explicit Depthwise(Given& given) : IntegerConvolution(given), zeros_(sweep_.channels) {
    const Axis& x = sweep_.x;
    const bool is_common = (x.step <= 2 && (x.tap_count() == 3 || x.tap_count() == 5)) || (x.step == 1 && x.tap_count() == 7);
    shares_reads_ = is_common && x.has_no_gaps() && sweep_.channels >= kLanes;
    runs_ = sweep_.runs(shares_reads_);
    thread_bytes_ = round_up(runs_.size() * (2 * kPixels + 3) * sizeof(Byte*), 64);
    scratch_bytes = p_.threads * thread_bytes_;
    table_bytes += bytes_of(zeros_, runs_);
    pieces = sweep_.rows() * ceil_div(x.windows, kPixels);
  }

  void run(const Frame& frame) const override {
    share_pieces(p_.threads, pieces, [&](int thread, auto each) {
      auto* sources = reinterpret_cast<const Byte**>(static_cast<char*>(frame.scratch) + thread * thread_bytes_);
      each([&](Range blocks) {
        with_flag(p_.is_signed, [&](auto is_signed) {
          const bool is_strided = sweep_.x.step == 2;
          if (!shares_reads_) compute<is_signed, 1, 1>(frame, sources, blocks);
          else if (sweep_.x.tap_count() == 3) is_strided ? compute<is_signed, 3, 2>(frame, sources, blocks) : compute<is_signed, 3, 1>(frame, sources, blocks);
          else if (sweep_.x.tap_count() == 7) compute<is_signed, 7, 1>(frame, sources, blocks);
          else is_strided ? compute<is_signed, 5, 2>(frame, sources, blocks) : compute<is_signed, 5, 1>(frame, sources, blocks);
        });
      });
    });
  }

 private:
  // For runs of kWidth taps, of which neighbouring pixels share all but kStep.
  template <bool kSigned, int kWidth, int kStep>
  __attribute__((noinline)) void compute(const Frame& frame, const Byte** sources, Range blocks) const {
    constexpr int kReads = (kPixels - 1) * kStep + kWidth;
    const IntegerEpilogue e = epilogue(frame);
    const Index channels = sweep_.channels, across = ceil_div(sweep_.x.windows, kPixels), runs = runs_.size();
    for (Index row = blocks.begin / across; row * across < blocks.end; ++row) {
      Pixel pixel = sweep_.pixel(row * sweep_.x.windows);
      for (Index block = std::max<Index>(blocks.begin - row * across, 0); block < std::min(blocks.end - row * across, across); ++block) {
        pixel.column = block * kPixels;
        locate<kReads>(frame[at_.data], pixel, kWidth == 1 ? sweep_.x.step : 1, sources);
        Index targets[kPixels];
        UNROLL for (int i = 0; i < kPixels; ++i) targets[i] = (row * sweep_.x.windows + pixel.column + i) * channels;
        const Index height = std::min<Index>(kPixels, sweep_.x.windows - pixel.column);
        const float* weights = reinterpret_cast<const float*>(frame[at_.weights]);
        auto convolve = [&](Index c, auto lanes) INLINE_LAMBDA {
          Vec sums[kPixels] = {};
          for (const Byte* const* line = sources; line < sources + runs * kReads; line += kReads, weights += kWidth * kLanes) {
            Vec taps[kWidth];
            UNROLL for (int k = 0; k < kWidth; ++k) taps[k] = load(weights + k * kLanes);
            UNROLL for (int x = 0; x < kReads; ++x) {
              const Vec value = to_floats(widen<kSigned>(line[x] + c, lanes));
              UNROLL for (int k = 0; k < kWidth; ++k)
                if (x >= k && (x - k) % kStep == 0 && (x - k) / kStep < kPixels) sums[(x - k) / kStep] += value * taps[k];
            }
          }
          e.finish<kPixels, 1>(targets, height, c, lanes.count, [&](int r, int) INLINE_LAMBDA { return sums[r]; });
        };
        if constexpr (kWidth == 1)
          if (channels < kLanes) convolve(0, Part{int(channels)});
        // The last vector ends with the channels, and so may compute some again.
        if (channels >= kLanes)
          for (Index c = 0; c < channels; c += kLanes) convolve(std::min(c, channels - kLanes), Whole{});
      }
    }
  }

  // The pixels that each run reads for a block, `spacing` apart. The padding is a pixel of zeros.
  template <int kReads>
  INLINE void locate(const Byte* data, const Pixel& pixel, Index spacing, const Byte** found) const {
    const Index channels = sweep_.channels, width = sweep_.x.size;
    for (const Run& run : runs_) {
      const Index line = sweep_.source_row(pixel, run.z, run.y), first = pixel.column * sweep_.x.step + run.x;
      if (line >= 0 && first >= 0 && first + (kReads - 1) * spacing < width) {
        UNROLL for (int i = 0; i < kReads; ++i) found[i] = data + line + (first + i * spacing) * channels;
      } else {
        for (Index i = 0, x = first; i < kReads; ++i, x += spacing) found[i] = line >= 0 && x >= 0 && x < width ? data + line + x * channels : zeros_.data();
      }
      found += kReads;
    }
  }

  const std::vector<Byte> zeros_;
  bool shares_reads_;
  std::vector<Run> runs_;
  Index thread_bytes_;
};

}  // namespace

RoutinePtr integer_depthwise(const std::string& name, Given& given) {
  return name == "integer_depthwise" ? std::make_shared<Depthwise>(given) : nullptr;
}

}  // namespace addback::ISA
