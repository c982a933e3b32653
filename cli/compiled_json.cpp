#include <fmt/compile.h>

#include "compiled.hpp"

// Names hold only letters, digits, dots and underscores, so nothing here needs escaping.
namespace ltlpc::cli {
namespace {

using namespace std::string_view_literals;

/// The shortest digits that read back as the same double.
void append_number(double value, fmt::memory_buffer& text) {
  std::array<char, 32> digits;
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value + 0.0));
}

void write_json_rows(std::ostream& out, const Job& job, std::string_view key, const Rows& rows) {
  out << "\n   \"" << key << "\": [";
  write_lines(out, job, rows.rows(), [&](Index i, fmt::memory_buffer& text) {
    text.append(i > 0 ? ",\n    ["sv : "\n    ["sv);
    for (Index k = 0; k < rows.cols(); ++k) {
      if (k > 0) text.append(", "sv);
      append_number(rows(i, k), text);
    }
    text.push_back(']');
  });
  out << ']';
}

void write_bounds(std::ostream& out, const Job& job, const Vector& bounds) {
  out << "\n   \"b\": [";
  write_lines(out, job, bounds.size(), [&](Index i, fmt::memory_buffer& text) {
    if (i > 0) text.append(i % 8 == 0 ? ",\n    "sv : ", "sv);
    append_number(bounds[i], text);
  });
  out << ']';
}

void write_property(std::ostream& out, const Job& job, const Compiled& result) {
  const auto field = [&](std::string_view key, const Rows& rows) {
    write_json_rows(out, job, key, rows);
    out << ',';
  };
  out << fmt::format("\n  {{\"name\": \"{}\", \"kind\": \"{}\",", result.property.name,
                     to_string(result.set.kind));
  if (result.raw) {
    out << "\n   \"lemma4\": {";
    field("N", result.raw->N);
    field("K", result.raw->K);
    field("D", result.raw->D);
    write_bounds(out, job, result.raw->b);
    out << "},";
  }
  if (const auto& generators = result.set.generators) {
    field("vertices", generators->vertices);
    field("rays", generators->rays);
    field("lines", generators->lines);
  }
  field("H", result.rows().H);
  write_bounds(out, job, result.rows().b);
  out << '}';
}

}  // namespace

void write_json(std::ostream& out, const Job& job, std::span<const Compiled> results) {
  out << fmt::format("{{\"parameters\": [\"{}\"],\n \"properties\": [",
                     fmt::join(job.spec.parameter_names(), "\", \""));
  for (const Compiled& result : results) {
    if (&result != results.data()) out << ',';
    write_property(out, job, result);
  }
  out << "]}\n";
}

}  // namespace ltlpc::cli
