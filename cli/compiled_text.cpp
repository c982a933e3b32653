#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "compiled.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::cli {
namespace {

using solver::SetKind;

std::string number(double value) { return fmt::format("{:.9g}", value + 0.0); }

/// Writes a set's rows as a person would: the first coefficient positive, a lone one divided out,
/// and opposite rows on one line.
class Inequalities {
 public:
  Inequalities(const Compiled& result, const std::vector<std::string>& names)
      : set_(result.rows()),
        names_(names),
        equations_(result.raw ? 0 : result.set.equations),
        sorted_(!result.raw) {}

  [[nodiscard]] Index count() const { return set_.b.size(); }

  /// Lines go from the last row back, which puts the first parameter's positive coefficients first.
  /// Empty for a row that another line covers.
  [[nodiscard]] std::string line(Index place) const {
    const Index paired = 2 * equations_;
    const Index i = place < paired || !sorted_ ? place : count() - 1 - (place - paired);
    const auto h = set_.H.row(i);
    const auto lead = std::find_if(h.begin(), h.end(), [](double x) { return x != 0; });
    if (lead == h.end()) return "0 <= " + number(set_.b[i]);
    const double scale = (h.array() != 0).count() == 1 ? *lead : std::copysign(1.0, *lead);
    const std::string limit = number(set_.b[i] / scale);
    if (i < paired) return i % 2 == 0 ? terms(i, scale) + " = " + limit : "";
    const std::optional<Index> other = sorted_ ? opposite(i) : std::nullopt;
    if (!other) return terms(i, scale) + (scale > 0 ? " <= " : " >= ") + limit;
    if (scale < 0) return "";
    return number(-set_.b[*other] / scale) + " <= " + terms(i, scale) + " <= " + limit;
  }

 private:
  [[nodiscard]] std::string terms(Index i, double scale) const {
    std::string text;
    for (Index k = 0; k < set_.H.cols(); ++k) {
      const double value = set_.H(i, k) / scale;
      if (value == 0) continue;
      if (!text.empty()) text += value < 0 ? " - " : " + ";
      if (std::abs(value) != 1) text += number(std::abs(value)) + " ";
      text += names_[k];
    }
    return text;
  }

  [[nodiscard]] std::optional<Index> opposite(Index i) const {
    const Vector wanted = -set_.H.row(i);
    const auto facets = std::views::iota(2 * equations_, count());
    const auto found = std::ranges::partition_point(facets, [&](Index j) {
      const auto h = set_.H.row(j);
      return std::lexicographical_compare(h.begin(), h.end(), wanted.begin(), wanted.end());
    });
    if (found == facets.end() || set_.H.row(*found) != wanted.transpose()) return std::nullopt;
    return *found;
  }

  const solver::Polyhedron& set_;
  const std::vector<std::string>& names_;
  Index equations_;
  bool sorted_;
};

std::string summary(const Compiled& result) {
  const solver::Description& set = result.set;
  if (set.kind == SetKind::empty) return "no parameters satisfy it";
  if (set.kind == SetKind::everything) return "all parameters satisfy it";
  std::string text =
      fmt::format("{}, {}", to_string(set.kind),
                  grammar::counted(set.inequalities.b.size() - 2 * set.equations, "facet"));
  if (set.equations > 0) text += " and " + grammar::counted(set.equations, "equation");
  return text;
}

void write_rows(std::ostream& out, const Job& job, std::string_view title, const Rows& rows) {
  if (rows.size() == 0) return;
  out << "  " << title << ":\n";
  write_lines(out, job, rows.rows(), [&](Index i, fmt::memory_buffer& text) {
    const Vector row = rows.row(i).array() + 0.0;
    fmt::format_to(std::back_inserter(text), "    ({:.9g})\n",
                   fmt::join(row.begin(), row.end(), ", "));
  });
}

void write_property(std::ostream& out, const Job& job, const Compiled& result,
                    const std::vector<std::string>& names) {
  out << result.property.name << ": " << summary(result) << '\n';
  if (result.property.is_endless() && result.set.kind != SetKind::everything) {
    out << fmt::format(
        "  (inside the true set, and within {} of each limit's distance from rest)\n",
        job.arguments.tolerance);
  }
  if (result.raw) {
    out << "  Lemma 4, with c the rows of C and d the other parameters: "
           "(kron(I, x') N + K) c + D d <= b\n";
    write_rows(out, job, "N", result.raw->N);
    write_rows(out, job, "K", result.raw->K);
    write_rows(out, job, "D", result.raw->D);
    write_rows(out, job, "b", result.raw->b);
    out << "  Over the initial states, " << grammar::counted(result.rows().b.size(), "row")
        << ":\n";
  }
  if (result.raw || result.set.kind != SetKind::empty) {
    const Inequalities inequalities(result, names);
    write_lines(out, job, inequalities.count(), [&](Index i, fmt::memory_buffer& text) {
      const std::string line = inequalities.line(i);
      if (!line.empty()) fmt::format_to(std::back_inserter(text), "  {}\n", line);
    });
  }
  if (const auto& generators = result.set.generators) {
    const Index vertices = generators->vertices.rows();
    write_rows(out, job,
               fmt::format("{} {} ({})", vertices, vertices == 1 ? "vertex" : "vertices",
                           fmt::join(names, ", ")),
               generators->vertices);
    write_rows(out, job, grammar::counted(generators->rays.rows(), "ray"), generators->rays);
    write_rows(out, job, grammar::counted(generators->lines.rows(), "line"), generators->lines);
  }
}

}  // namespace

void write_text(std::ostream& out, const Job& job, std::span<const Compiled> results) {
  const std::vector<std::string> names = job.spec.parameter_names();
  for (const Compiled& result : results) write_property(out, job, result, names);
}

}  // namespace ltlpc::cli
