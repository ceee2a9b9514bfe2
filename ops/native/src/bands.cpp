// Convolutions that follow one another, run together on one band of rows after another.
// Of the images between them only that band exists, in each thread's cache.
#include "bands.h"

#include "pieces.h"

namespace addback::ISA {
namespace {

constexpr int kMaxStages = 8;
constexpr int kMaxOperands = 4;  // weights, bias, residual and slope
// Of each thread's rows. Whoever takes a part over computes the rows around it again, so it is not small.
constexpr Index kParts = 8, kPartRows = 4;

struct Stage {
  const Banded* routine;
  Index first_operand, operands;  // its weights and the like, among the arguments
  Index band_at = 0;              // of its source, in a thread's scratch

  const Sweep& sweep() const { return routine->sweep(); }
  Index line() const { return sweep().x.size * sweep().channels; }

  // The rows of the source that `rows` read. They may reach into the padding.
  Range reach(Range rows) const {
    const Axis& y = sweep().y;
    return {rows.begin * y.step + y.taps.front(), (rows.end - 1) * y.step + y.taps.back() + 1};
  }
};

// The rows of an image that are at hand.
struct Band {
  float* memory;
  Index line;
  Range held;

  // Moves on to `needed`, keeping what it has of those rows, and returns the others.
  Range slide_to(Range needed) {
    const Index kept = std::max<Index>(held.end - needed.begin, 0);
    if (kept) std::memmove(memory, memory + (needed.begin - held.begin) * line, kept * line * sizeof(float));
    held = needed;
    return {needed.begin + kept, needed.end};
  }

  // Where the whole batch would start, were `first_row` the first of this image.
  float* origin(Index first_row) const { return memory - (first_row + held.begin) * line; }
};

struct Parameters : Fields {
  std::vector<RoutinePtr> NAMED(stages);
  Index NAMED(threads);
  Index NAMED(bytes);  // that the bands of one thread should not exceed
};

struct Operands : Fields {
  Input NAMED(data);
  Operand<const float, Presence::kList> NAMED(others);  // what each stage reads besides its data
  Output NAMED(out);
};

class Bands : public Routine {
 public:
  explicit Bands(Given& given) : p_{given}, at_{given} {
    require(!p_.stages.empty() && p_.stages.size() <= kMaxStages, "too many stages, or none");
    Index next = at_.others.position;
    for (const RoutinePtr& routine : p_.stages) {
      require(routine->runs_in_bands, "a stage cannot run in bands");
      const auto stage = std::static_pointer_cast<Banded>(routine);
      stages_.push_back({stage.get(), next, stage->operands().out.position - 1});
      next += stages_.back().operands;
      stage_bytes_ = std::max(stage_bytes_, stage->thread_bytes());
      table_bytes += stage->table_bytes;
    }
    require(next == at_.out.position, "`others` is not what the stages read");
    table_bytes += bytes_of(stages_, p_.stages);
    while (rows_ < stages_.back().sweep().y.windows && lay_out_bands(rows_ + 1) <= p_.bytes) ++rows_;
    thread_bytes_ = stage_bytes_ + lay_out_bands(rows_);
    scratch_bytes = p_.threads * thread_bytes_;
    pieces = stages_.back().sweep().rows();
  }

  void run(const Frame& frame) const override {
    const Index height = stages_.back().sweep().y.windows;
    const Index parts = p_.threads * (p_.threads > 1 ? std::clamp<Index>(pieces / p_.threads / kPartRows, 1, kParts) : 1);
    share_pieces(p_.threads, parts, [&](int thread, auto each) {
      char* scratch = static_cast<char*>(frame.scratch) + thread * thread_bytes_;
      Band sources[kMaxStages];
      Index reached = -1;  // the row that the bands are ready for
      each(one_by_one([&](Index part) {
        for (Range rows = Range{0, pieces}.piece(part, parts); rows.size(); rows.begin = reached) {
          const Index image = rows.begin / height, first = image * height;
          if (rows.begin != reached || rows.begin == first) empty_bands(scratch, sources);
          reached = std::min(rows.end, first + height);
          run_image(frame, scratch, sources, image, {rows.begin - first, reached - first});
        }
      }));
    });
  }

 private:
  // Makes room for `rows` of the result at a time, and returns its bytes.
  Index lay_out_bands(Index rows) {
    Index bytes = 0;
    for (Index i = stages_.size() - 1; i > 0; --i) {
      rows = std::min(stages_[i].reach({0, rows}).size(), stages_[i].sweep().y.size);
      stages_[i].band_at = stage_bytes_ + bytes;
      bytes += skewed(rows * stages_[i].line()) * sizeof(float);
    }
    return bytes;
  }

  void empty_bands(char* scratch, Band* sources) const {
    for (std::size_t i = 1; i < stages_.size(); ++i)
      sources[i] = {reinterpret_cast<float*>(scratch + stages_[i].band_at), stages_[i].line(), {0, 0}};
  }

  void run_image(const Frame& frame, char* scratch, Band* sources, Index image, Range all) const {
    const Index last = stages_.size() - 1;
    float* data = const_cast<float*>(frame[at_.data]);  // a frame holds no const pointers
    auto source = [&](Index i) { return i ? sources[i].origin(image * stages_[i].sweep().y.size) : data; };
    for_blocks(all, rows_, [&](Range rows) {
      Range missing[kMaxStages];  // of each stage's result
      Index first = last;
      for (missing[last] = rows; first > 0 && missing[first].size(); --first) {
        const Range reach = stages_[first].reach(missing[first]);
        const Index height = stages_[first].sweep().y.size;
        missing[first - 1] = sources[first].slide_to({std::clamp<Index>(reach.begin, 0, height), std::clamp<Index>(reach.end, 0, height)});
      }
      for (Index i = first; i <= last; ++i) {
        const Stage& stage = stages_[i];
        void* args[kMaxOperands + 2] = {source(i)};
        std::copy_n(frame.args + stage.first_operand, stage.operands, args + 1);
        args[stage.operands + 1] = i < last ? source(i + 1) : frame[at_.out];
        const Index top = image * stage.sweep().y.windows;
        stage.routine->run_rows({args, scratch, frame.scalars}, {top + missing[i].begin, top + missing[i].end}, i > 0);
      }
    });
  }

  const Parameters p_;
  const Operands at_;
  std::vector<Stage> stages_;
  Index rows_ = 1, stage_bytes_ = 0, thread_bytes_;
};

}  // namespace

RoutinePtr bands(const std::string& name, Given& given) {
  return name == "bands" ? std::make_shared<Bands>(given) : nullptr;
}

}  // namespace addback::ISA
