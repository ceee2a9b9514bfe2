// The numbers in LibSVM text. Python reads the file in blocks of whole lines, and words the errors.
#include "libsvm.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

namespace py = pybind11;

namespace addback {
namespace {

using Index = std::int64_t;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

struct Fault {
  const char* kind;
};

struct Parser {
  const char *at, *end;
  Index width, label_count;  // a count of 0 skips the labels
  const char* word = at;     // where the one that is being read starts
  Index lines = 0;
  std::vector<Index> counts{}, columns{};
  std::vector<double> values{}, labels{};

  bool at_word_end() const { return at == end || is_blank(*at) || is_line_end(*at) || *at == '#'; }
  bool take(char c) { return at != end && *at == c && (++at, true); }
  void skip_word() {
    while (!at_word_end()) ++at;
  }

  bool find_word() {
    while (at != end && is_blank(*at)) ++at;
    word = at;
    return !at_word_end();
  }

  double number(const char* fault) {
    if (take('+') && take('-')) throw Fault{fault};
    double value;
    const auto [stop, error] = std::from_chars(at, end, value);
    if (error != std::errc()) throw Fault{fault};
    if (Index whole; std::abs(value) >= 0x1p53) {
      const auto as_whole = std::from_chars(at, stop, whole);
      const bool is_whole = as_whole.ec == std::errc() && as_whole.ptr == stop;
      if (is_whole && (value >= 0x1p63 || Index(value) != whole)) throw Fault{"inexact"};
    }
    at = stop;
    return value;
  }

  void read_labels() {
    Index found = 0;
    do {
      const double label = number("label");
      if (++found <= label_count) labels.push_back(label);
    } while (take(','));
    if (!at_word_end()) throw Fault{take(':') ? "no label" : "label"};
    if (label_count && found != label_count) throw Fault{"label count"};
  }

  void read_example() {
    read_labels();
    if (find_word() && std::string_view(at, end - at).substr(0, 4) == "qid:") skip_word();
    Index count = 0;
    for (Index column, before = -1; find_word(); before = column, ++count) {
      const auto [stop, error] = std::from_chars(at, end, column);
      at = stop;
      if (error == std::errc::invalid_argument || !take(':')) throw Fault{"feature"};
      if (*word == '-') throw Fault{"negative"};
      if (error != std::errc() || column >= width) throw Fault{"range"};
      if (column <= before) throw Fault{"order"};
      columns.push_back(column);
      values.push_back(number("feature"));
      if (!at_word_end()) throw Fault{"feature"};
    }
    counts.push_back(count);
  }

  // Returns the kind of the first fault, or "". `lines` then counts those before it.
  const char* read() try {
    for (; at != end; ++lines) {
      if (find_word()) read_example();
      at = std::find_if(at, end, is_line_end);
      take('\r'), take('\n');
    }
    return "";
  } catch (const Fault& fault) {
    skip_word();
    return fault.kind;
  }
};

template <typename T>
py::bytes bytes_of(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

}  // namespace

void bind_libsvm(py::module_& module) {
  module.def("parse_libsvm", [](std::string_view text, Index width, Index label_count) {
    Parser parser{text.data(), text.data() + text.size(), width, label_count};
    const char* fault = parser.read();
    return py::make_tuple(parser.lines, fault, py::bytes(parser.word, *fault ? parser.at - parser.word : 0),
                          bytes_of(parser.counts), bytes_of(parser.columns), bytes_of(parser.values),
                          bytes_of(parser.labels));
  });
}

}  // namespace addback
