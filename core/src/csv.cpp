// The numbers in lines of a table. Python settles how the file spells them, and words the errors.
#include "csv.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace py = pybind11;

namespace addback {
namespace {

using Index = std::int64_t;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

// Such as -0.1234, in half the time of from_chars. The digits and the power of ten are both exact
// as doubles, so their quotient is rounded correctly. Null for any other number.
const char* read_short_decimal(const char* at, const char* end, double& value) {
  constexpr double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const int is_negative = at != end && *at == '-';
  at += is_negative;
  std::uint64_t digits = 0;
  const auto read_digits = [&] {
    const char* first = at;
    for (; at != end && unsigned(*at - '0') < 10; ++at) digits = digits * 10 + (*at - '0');
    return at - first;
  };
  const Index whole = read_digits();
  const Index places = at != end && *at == '.' ? (++at, read_digits()) : 0;
  if (!whole || whole + places > 15 || (at != end && (*at == 'e' || *at == 'E'))) return nullptr;
  value = double(Index(digits)) / powers[places] * (1 - 2 * is_negative);
  return at;
}

// Where the cell ends, or null if it starts with no number.
const char* read_cell(const char* at, const char* end, double& value) {
  if (const char* stop = read_short_decimal(at, end, value); stop && (stop == end || !is_blank(*stop)))
    return stop;
  at = std::find_if_not(at, end, is_blank);
  if (end - at > 1 && at[0] == '+' && at[1] != '-') ++at;
  const auto [stop, error] = std::from_chars(at, end, value);
  if (error == std::errc::invalid_argument) return nullptr;
  if (error == std::errc::result_out_of_range)  // 0 or an infinity
    value = PyOS_string_to_double(std::string(at, stop).c_str(), nullptr, nullptr);
  return std::find_if_not(stop, end, is_blank);
}

py::tuple parse_csv(std::string_view text, char separator, Index width) {
  // Spreadsheets save empty cells and rows as bare separators.
  const auto is_padding = [=](char c) { return c == separator || is_blank(c); };
  std::vector<double> values;
  values.reserve(text.size() / 2 + 1);
  py::list empty;
  Index line = 0;
  for (std::size_t start = 0; start <= text.size(); ++line) {
    const std::size_t stop = std::min(text.find('\n', start), text.size());
    const char *at = text.data() + start, *end = text.data() + stop;
    start = stop + 1;
    while (at != end && is_padding(end[-1])) --end;
    if (at == end) {
      empty.append(line);
      continue;
    }
    for (Index left = width; left--;) {
      at = read_cell(at, end, values.emplace_back());
      if (!at || (left ? at == end || *at++ != separator : at != end))
        return py::make_tuple(line, py::none(), empty);
    }
  }
  const py::bytes packed(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  return py::make_tuple(line, packed, empty);
}

}  // namespace

void bind_csv(py::module_& module) { module.def("parse_csv", parse_csv); }

}  // namespace addback
