#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "ltlpc/runtime/record_io.hpp"

namespace ltlpc::runtime {
namespace {

/// The signal's `from` header, unless a spreadsheet would take it for a formula or the reader for
/// a comment or a number; its name reads back just as well.
bool has_plain_header(const compiler::Signal& signal) {
  const auto* header = std::get_if<std::string>(&signal.column);
  return header == nullptr || header->find_first_of("=+-@#%/\t ") != 0;
}

std::string heading(const compiler::Signal& signal, bool by_header) {
  const auto* header = std::get_if<std::string>(&signal.column);
  if (header == nullptr || !by_header) return signal.name;
  if (header->find_first_of(",;\"\t|") == std::string::npos) return *header;
  std::string quoted(1, '"');
  for (const char byte : *header) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

}  // namespace

std::string to_csv(const compiler::Specification& spec, const Rows& inputs, const Rows& outputs) {
  std::vector<compiler::Signal> signals(spec.inputs.begin(), spec.inputs.end());
  if (outputs.cols() > 0) signals.insert(signals.end(), spec.outputs.begin(), spec.outputs.end());
  if (inputs.cols() + outputs.cols() != std::ssize(signals) ||
      (outputs.cols() > 0 && outputs.rows() != inputs.rows())) {
    throw std::invalid_argument("a record needs one column for each signal, all of one length");
  }
  const bool by_header = std::ranges::all_of(signals, has_plain_header);
  std::string text;
  for (const compiler::Signal& signal : signals) text += heading(signal, by_header) + ',';
  text.back() = '\n';

  constexpr std::size_t longest_number = 25;
  std::string line(signals.size() * longest_number + 1, ' ');
  for (Index t = 0; t < inputs.rows(); ++t) {
    char* end = line.data();
    for (const Rows* table : {&inputs, &outputs}) {
      for (Index column = 0; column < table->cols(); ++column) {
        const double value = (*table)(t, column) + 0.0;
        if (!std::isnan(value)) end = fmt::format_to(end, FMT_COMPILE("{}"), value);
        *end++ = ',';
      }
    }
    end[-1] = '\n';
    text.append(line.data(), end);
  }
  return text;
}

}  // namespace ltlpc::runtime
