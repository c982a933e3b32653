#include "physical/matrix_file.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "limits.hpp"
#include "ltlpc/compiler/matlab_file.hpp"
#include "ltlpc/grammar/spelling.hpp"

// The faults here are thrown as std::runtime_error, like MatlabFile's, and located by the caller.
namespace ltlpc::compiler {
namespace {

namespace fs = std::filesystem;

template <typename... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  throw std::runtime_error(fmt::format(format, std::forward<Values>(values)...));
}

fs::path located(const std::string& name, const std::optional<std::string>& folder) {
  if (!folder) refuse("no folder was named for the specification's files");
  const fs::path root = fs::weakly_canonical(fs::absolute(folder->empty() ? "." : *folder));
  fs::path file = fs::weakly_canonical(root / name);
  if (const fs::path way = file.lexically_relative(root); way.empty() || *way.begin() == "..")
    refuse("it lies outside the specification's folder; copy it into that, or below");
  if (!fs::is_regular_file(file)) refuse("there is no such file in the specification's folder");
  return file;
}

MatrixForm from_matlab(const fs::path& path, const std::string* wanted) {
  const MatlabFile file(path);
  std::vector<std::string> names;
  for (const MatlabFile::Variable& variable : file.variables()) names.push_back(variable.name);
  if (names.empty()) refuse("it holds no real matrix");
  if (wanted == nullptr && names.size() > 1)
    refuse("name the variable as a second argument: {}", grammar::alternatives(names));
  const std::size_t number =
      wanted == nullptr ? 0 : std::ranges::find(names, *wanted) - names.begin();
  if (number == names.size()) {
    refuse("it has no real matrix {}; {}", grammar::ticked(*wanted),
           grammar::suggest(*wanted, names, "choose " + grammar::alternatives(names)));
  }
  const auto& [name, rows, columns, is_sparse] = file.variables()[number];
  if (std::max(rows, columns) > max_matrix_entries ||
      (!is_sparse && rows * columns > max_matrix_entries))
    refuse("it passes the limit of {} numbers", max_matrix_entries);
  if (!is_sparse) return MatrixForm::of(file.dense(number), false);
  const Eigen::SparseMatrix<double> sparse = file.sparse(number);
  MatrixForm form{rows, columns};
  for (int column = 0; column < columns; ++column) {
    for (Eigen::SparseMatrix<double>::InnerIterator entry(sparse, column); entry; ++entry)
      form.entries.push_back({static_cast<int>(entry.row()), column, entry.value()});
  }
  return form;
}

/// Numbers are parted by semicolons, and may then have a decimal comma; by commas; or by blanks.
std::vector<double> numbers_in(std::string line, Index number) {
  line.erase(std::min(line.find_first_of("#%"), line.size()));
  line.erase(line.find_last_not_of(" \t\r,;") + 1);
  const char separator = line.contains(';') ? ';' : ',';
  if (separator == ';') std::ranges::replace(line, ',', '.');
  const bool by_blanks = !line.contains(separator);
  std::vector<double> row;
  for (std::size_t at = 0; at < line.size();) {
    at = std::min(line.find_first_not_of(" \t\"+", at), line.size());
    const auto [end, error] =
        fast_float::from_chars(&line[at], &line[line.size()], row.emplace_back());
    const auto after = static_cast<std::size_t>(end - line.data());
    at = line.find_first_not_of(" \t\"", after);
    const bool parted =
        at == std::string::npos || (by_blanks ? at > after : line[at++] == separator);
    if (error != std::errc{} || !parted) {
      refuse("entry {} of line {} is no number; give plain rows of numbers, with no heading",
             row.size(), number);
    }
  }
  return row;
}

MatrixForm from_text(const fs::path& path) {
  if (fs::file_size(path) > 30 * max_matrix_entries)
    refuse("it passes the limit of {} bytes", 30 * max_matrix_entries);
  std::ifstream stream(path, std::ios::binary);
  if (!stream) refuse("it cannot be opened");
  std::string first;
  std::getline(stream, first);
  if (first.starts_with("\xFF\xFE") || first.starts_with("\xFE\xFF"))
    refuse("it is in UTF-16; save it as UTF-8");
  // A spreadsheet's "Macintosh" CSV ends its lines with a carriage return alone.
  const char ending = stream.eof() ? '\r' : '\n';
  stream.clear();
  stream.seekg(0);
  MatrixForm form;
  Index number = 0;
  for (std::string line; std::getline(stream, line, ending);) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    const std::vector<double> row = numbers_in(std::move(line), number);
    if (row.empty()) continue;
    if (form.rows == 0) form.columns = std::ssize(row);
    if (std::ssize(row) != form.columns) {
      refuse("line {} has {}, but the first row has {}", number,
             grammar::counted(std::ssize(row), "number"), form.columns);
    }
    for (int k = 0; k < form.columns; ++k) {
      if (row[k] != 0) form.entries.push_back({static_cast<int>(form.rows), k, row[k]});
    }
    if (++form.rows * form.columns > max_matrix_entries)
      refuse("it passes the limit of {} numbers", max_matrix_entries);
  }
  return form;
}

}  // namespace

MatrixForm read_matrix(const grammar::Expression& call, const std::optional<std::string>& folder,
                       Reporter& reporter) {
  const std::vector<grammar::Expression>& given = call.operands;
  if (given.empty() || given.size() > 2 || !std::ranges::all_of(given, [](const auto& argument) {
        return argument.kind == grammar::Expression::Kind::string;
      })) {
    reporter.fail(call.span, R"(write it as matrix("file.mat", "A") or matrix("A.csv"))");
  }
  MatrixForm form;
  try {
    const fs::path file = located(given[0].text, folder);
    form = given.size() == 2 || file.extension() == ".mat"
               ? from_matlab(file, given.size() == 2 ? &given[1].text : nullptr)
               : from_text(file);
    if (form.rows * form.columns == 0) refuse("the matrix is empty");
    for (const auto& [row, column, value, factor] : form.entries) {
      if (!std::isfinite(value)) refuse("row {}, column {} is not finite", row + 1, column + 1);
    }
  } catch (const std::runtime_error& error) {
    reporter.fail(call.span, "cannot read {}: {}", grammar::ticked(given[0].text), error.what());
  }
  // Opening a file takes as long as some thousands of numbers.
  reporter.spend(call.span, 20'000 + std::ssize(form.entries));
  form.is_vector = std::min(form.rows, form.columns) == 1 && form.rows != form.columns;
  if (form.is_vector && form.columns == 1) form.transpose();
  return form;
}

}  // namespace ltlpc::compiler
