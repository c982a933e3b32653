#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "layout.hpp"
#include "ltlpc/runtime/files.hpp"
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

void write_csv(std::ostream& out, const compiler::Specification& spec, const Rows& inputs,
               const Rows& outputs, const solver::Execution& execution) {
  std::vector<compiler::Signal> signals(spec.inputs.begin(), spec.inputs.end());
  if (outputs.cols() > 0) signals.append_range(spec.outputs);
  if (inputs.cols() + outputs.cols() != std::ssize(signals) ||
      (outputs.cols() > 0 && outputs.rows() != inputs.rows())) {
    throw std::invalid_argument("a record needs one column for each signal, all of one length");
  }
  if (signals.empty()) throw std::invalid_argument("there is no input, and so no column to write");
  const bool by_header = std::ranges::all_of(signals, has_plain_header);
  std::string text;
  if (spec.records.resample && outputs.cols() > 0)
    text = reader::grid_remark(*spec.records.resample) + '\n';
  for (const compiler::Signal& signal : signals) text += heading(signal, by_header) + ',';
  text.back() = '\n';

  out << text;

  const auto lines = [&](Index first, Index last) {
    constexpr std::size_t longest_cell = 25;
    std::string cells((last - first) * signals.size() * longest_cell, ' ');
    char* end = cells.data();
    for (Index t = first; t < last; ++t) {
      for (const Rows* table : {&inputs, &outputs}) {
        for (Index column = 0; column < table->cols(); ++column) {
          const double value = (*table)(t, column) + 0.0;
          if (!std::isnan(value)) end = fmt::format_to(end, FMT_COMPILE("{}"), value);
          *end++ = ',';
        }
      }
      end[-1] = '\n';
    }
    cells.resize(end - cells.data());
    return cells;
  };
  write_lines(out, inputs.rows(), lines, execution);
}

std::string to_csv(const compiler::Specification& spec, const Rows& inputs, const Rows& outputs) {
  std::ostringstream text;
  write_csv(text, spec, inputs, outputs, {.threads = 1});
  return std::move(text).str();
}

}  // namespace ltlpc::runtime
