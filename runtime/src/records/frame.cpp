// Columns in memory are spelt out as CSV, so that they are found and read as a file's are.
#include <fmt/compile.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "ltlpc/compiler/matlab_file.hpp"
#include "sheet.hpp"

namespace ltlpc::runtime::reader {
namespace {

using Columns = std::span<const Frame::Column>;
using Doubles = std::span<const double>;

Index length_of(const Frame::Column& column) {
  return std::visit([](const auto& cells) { return std::ssize(cells); }, column.cells);
}

void append_quoted(std::string& text, std::string_view cell) {
  text += '"';
  for (const char byte : cell)
    text.append(byte == '"' ? 2 : 1, byte == '\n' || byte == '\r' ? ' ' : byte);
  text += "\",";
}

Bytes spelt_out(Columns columns, Index rows) {
  constexpr std::size_t enough = 256 << 10;
  const bool named = std::ranges::any_of(columns, [](auto& own) { return !own.name.empty(); });
  std::string text;
  for (const Frame::Column& column : columns) {
    if (length_of(column) != length_of(columns[0]))
      throw Fault{1, "the columns differ in length", {}};
    if (named) append_quoted(text, column.name);
  }
  if (named) text.back() = '\n';
  return from_pieces(
      [=, row = Index{0}]() mutable {
        for (; row < rows && text.size() < enough; ++row) {
          for (const Frame::Column& column : columns) {
            if (const auto* numbers = std::get_if<Doubles>(&column.cells)) {
              fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},"), (*numbers)[row]);
            } else {
              append_quoted(text, std::get<1>(column.cells)[row]);
            }
          }
          text.back() = '\n';
        }
        return std::exchange(text, {});
      },
      named);
}

/// Copies whole columns in place of a sheet's first rows. False unless they are numbers that would
/// all have been read as they are.
bool copy_numbers(Columns columns, Sheet& sheet) {
  const Index rows = length_of(columns[0]);
  const auto copy = [&](const Layout::Column& column, auto&& target, bool may_lack) {
    if (!column.position) return target.setConstant(NAN), true;
    const auto* numbers = std::get_if<Doubles>(&columns[*column.position].cells);
    if (numbers == nullptr) return false;
    const Eigen::Map<const Vector> values(numbers->data(), rows);
    target = values;
    return !(values.array().abs() >= least_code).any() && (may_lack || !values.hasNaN());
  };
  const Layout& layout = sheet.layout;
  Table& table = sheet.table;
  const Index width = table.inputs.cols() + table.outputs.cols() + table.setpoints.cols();
  if (layout.names || sheet.clock || rows * width > max_numbers) return false;
  for (std::size_t kind = 0; kind < signal_kinds.size(); ++kind) {
    Rows& values = table.*signal_kinds[kind];
    values.resize(rows, Eigen::NoChange);
    for (Index i = 0; i < values.cols(); ++i) {
      if (!copy(layout.columns[kind][i], values.col(i), kind > 0 || layout.time)) return false;
    }
  }
  return !layout.time || copy(*layout.time, table.times, false);
}

/// The length of the vectors that most signals are named after; of equals, that of most numbers.
Index chosen_length(const compiler::MatlabFile& file, std::span<const compiler::Signal> signals) {
  std::map<Index, std::pair<Index, double>> lengths;
  for (const auto& variable : file.variables()) {
    const auto [width, length] = std::minmax(variable.rows, variable.columns);
    if (length < 2 || width < 1) continue;
    lengths[length].first += std::ranges::count_if(
        signals, [&](const auto& signal) { return is_named(signal, variable.name); });
    lengths[length].second += static_cast<double>(width) * static_cast<double>(length);
  }
  if (lengths.empty())
    throw std::runtime_error("this MATLAB file has no vector; save each signal as one");
  const auto best = *std::ranges::max_element(lengths, {}, [](auto& own) { return own.second; });
  if (best.second.second > max_numbers)
    throw std::runtime_error(fmt::format("its vectors pass the limit of {} numbers", max_numbers));
  return best.first;
}

}  // namespace

std::vector<Sheet> frame_sheets(Request request, const Frame& frame, const std::string& name,
                                const solver::Execution& execution) {
  std::vector<Frame::Column> columns = frame.columns;
  if (!frame.seconds.empty()) {
    const bool named = std::ranges::any_of(columns, [](auto& own) { return !own.name.empty(); });
    columns.insert(columns.begin(), {named ? "index" : "", frame.seconds});
    request.settings.time = Index{1};
  }
  // The layout comes from the first rows alone.
  constexpr Index first_rows = 10'000;
  const Index rows = columns.empty() ? 0 : length_of(columns[0]);
  return read_groups(request, [&](const Request& own) {
    const auto read = [&](Index count) {
      return read_sheet(own, [&] { return spelt_out(columns, count); }, name, execution);
    };
    Sheet sheet = read(std::min(rows, first_rows));
    if (rows > first_rows && !(sheet.table.rows() == first_rows && copy_numbers(columns, sheet)))
      sheet = read(rows);
    // A clock's times count seconds, whatever their size and whatever `unit` says.
    if (!frame.seconds.empty()) sheet.clock = ClockTime{};
    return sheet;
  });
}

bool is_matlab(const std::filesystem::path& file) {
  std::string start(128, ' ');
  if (std::error_code unreadable; std::filesystem::is_regular_file(file, unreadable))
    std::ifstream(file).read(start.data(), std::ssize(start));
  // Version 4 has no mark of its own, and `save -ascii` writes text under the same name.
  return (start.starts_with("MATLAB ") || file.extension() == ".mat") && start.contains('\0');
}

std::vector<Sheet> matlab_sheets(const Request& request, const std::string& path,
                                 const solver::Execution& execution) {
  std::vector<Matrix> blocks;
  Frame frame;
  try {
    const compiler::MatlabFile file(path);
    const Index length = chosen_length(file, request.signals);
    blocks.reserve(file.variables().size());
    for (std::size_t i = 0; i < file.variables().size(); ++i) {
      const auto& [name, rows, columns, is_sparse] = file.variables()[i];
      if (std::max(rows, columns) != length) continue;
      Matrix& block = blocks.emplace_back(file.dense(i));
      if (rows < columns) block.transposeInPlace();
      for (Index k = 0; k < block.cols(); ++k) {
        frame.columns.push_back({block.cols() == 1 ? name : fmt::format("{}({})", name, k + 1),
                                 Doubles(block.col(k).data(), length)});
      }
    }
  } catch (const std::runtime_error& fault) {
    Sheet{path}.fail(fault.what());
  }
  return frame_sheets(request, frame, path, execution);
}

}  // namespace ltlpc::runtime::reader
