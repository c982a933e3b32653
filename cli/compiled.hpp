#pragma once

#include <fmt/format.h>

#include <optional>
#include <ostream>
#include <span>

#include "job.hpp"
#include "ltlpc/compiler/feasible_set.hpp"

namespace ltlpc::cli {

/// What `compile` found for one property.
struct Compiled {
  const compiler::Property& property;
  solver::Description set;
  std::optional<compiler::Lemma4> raw;

  /// The rows to show: the facets, or with --raw all of Lemma 5's.
  [[nodiscard]] const solver::Polyhedron& rows() const {
    return raw ? raw->inequalities : set.inequalities;
  }
};

/// Writes what `line(i, text)` appends for each i below `count`, in order.
void write_lines(std::ostream& out, const Job& job, Index count,
                 const std::function<void(Index, fmt::memory_buffer&)>& line);

void write_text(std::ostream& out, const Job& job, std::span<const Compiled> results);
/// The formats of cddlib and lrs.
void write_ine(std::ostream& out, const Job& job, const solver::Polyhedron& set);
void write_ext(std::ostream& out, const Job& job, const solver::Generators& set);

}  // namespace ltlpc::cli
