#pragma once

#include <string>
#include <vector>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {

/// A combination of signals that a property limits, such as y or y - prev(y), in plant units.
struct Quantity {
  /// quantity ≤ value if `upper`, and otherwise quantity ≥ value.
  struct Limit {
    bool upper = true;
    double value = 0;
    /// The comparison, in the property's nodes.
    std::size_t node = 0;
    /// Empty unless it is a convex conjunct, of the property or of a scenario.
    std::vector<Interval> times;
  };

  /// As a specification would write it.
  std::string name;
  /// The quantity is shift + Σ terms; the shift is what the inputs add at rest.
  std::vector<Term> terms;
  double shift = 0;
  std::vector<Limit> limits;

  [[nodiscard]] bool involves_output() const;
};

/// A property's comparisons, grouped by what they limit, in the order of the source.
[[nodiscard]] std::vector<Quantity> quantities(const Specification& spec, const Property& property);

}  // namespace ltlpc::compiler
