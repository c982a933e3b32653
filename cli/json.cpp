#include "json.hpp"

#include <fmt/compile.h>

#include <cmath>
#include <cstring>

#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::cli {
namespace {

constexpr Index list_columns = -1;

/// The numbers row by row, and then how many rows and columns they make.
Json packed(const double* numbers, Index count, std::array<Index, 2> shape) {
  std::vector<std::uint8_t> bytes(count * sizeof(double) + sizeof shape);
  // Adding 0 drops the sign of a zero.
  Eigen::ArrayXd::Map(reinterpret_cast<double*>(bytes.data()), count) =
      Eigen::ArrayXd::Map(numbers, count) + 0.0;
  std::memcpy(&bytes[bytes.size() - sizeof shape], &shape, sizeof shape);
  return Json::binary(std::move(bytes));
}

std::array<Index, 2> shape_of(const Json& binary) {
  std::array<Index, 2> shape{};
  const std::vector<std::uint8_t>& bytes = binary.get_binary();
  std::memcpy(&shape, &bytes[bytes.size() - sizeof shape], sizeof shape);
  return shape;
}

/// The shortest digits that read back as the same double.
void append_number(double value, std::string& text) {
  std::array<char, 32> digits;
  if (!std::isfinite(value)) return void(text += "null");
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

void write_numbers(std::ostream& out, const Json& binary, const std::string& margin,
                   const solver::Execution& execution) {
  const auto rows = rows_of(binary);
  const bool flat = is_list(binary);
  const auto lines = [&](Index first, Index end) {
    std::string text;
    for (Index i = first; i < end; ++i) {
      if (i > 0) text += ',';
      text += flat && i % 8 > 0 ? std::string_view(" ") : margin;
      if (!flat) text += '[';
      for (Index k = 0; k < rows.cols(); ++k) {
        if (k > 0) text += ", ";
        append_number(rows(i, k), text);
      }
      if (!flat) text += ']';
    }
    return text;
  };
  runtime::write_lines(out, rows.rows(), lines, execution);
}

/// `margin` is a line end and the indent.
void write_value(std::ostream& out, const Json& value, const std::string& margin,
                 const solver::Execution& execution) {
  if (!value.is_binary() && (value.is_primitive() || value.empty())) {
    out << value.dump(-1, ' ', false, Json::error_handler_t::replace);
    return;
  }
  const std::string inner = margin + "  ";
  out << (value.is_object() ? '{' : '[');
  if (value.is_binary()) {
    write_numbers(out, value, inner, execution);
  } else {
    for (auto entry = value.begin(); entry != value.end(); ++entry) {
      out << (entry == value.begin() ? "" : ",") << inner;
      if (value.is_object()) out << Json(entry.key()) << ": ";
      write_value(out, *entry, inner, execution);
    }
  }
  if (!value.is_binary() || rows_of(value).rows() > 0) out << margin;
  out << (value.is_object() ? '}' : ']');
}

}  // namespace

void write_json(std::ostream& out, const Json& document, const solver::Execution& execution) {
  write_value(out, document, "\n", execution);
  out << '\n';
}

Json json_list(const Vector& values) {
  return packed(values.data(), values.size(), {values.size(), list_columns});
}

Json json_rows(const Rows& rows) {
  return packed(rows.data(), rows.size(), {rows.rows(), rows.cols()});
}

Eigen::Map<const Rows> rows_of(const Json& binary) {
  const auto [rows, columns] = shape_of(binary);
  return {reinterpret_cast<const double*>(binary.get_binary().data()), rows,
          columns == list_columns ? 1 : columns};
}

bool is_list(const Json& binary) { return shape_of(binary)[1] == list_columns; }

Json json_number(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json json_reason(std::optional<runtime::Cause> reason) {
  return reason ? Json(wording::code(*reason)) : Json();
}

Json json_witness(const compiler::Witness& witness) {
  return {{"time", witness.time},
          {"when", witness.clock(witness.time)},
          {"comparison", witness.comparison},
          {"initial_state", json_list(witness.initial_state)},
          {"inputs", json_rows(witness.inputs)}};
}

}  // namespace ltlpc::cli
