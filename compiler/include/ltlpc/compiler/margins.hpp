#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ltlpc/compiler/check.hpp"

namespace ltlpc::compiler {

struct ConvexScenario;

/// The least slack of each convex conjunct of a property and of its scenarios, over the initial
/// states and the inputs that meet its premise, for one response after another. Threads may share
/// it.
class Margins {
 public:
  struct Summary {
    /// Infinite if there is no conjunct.
    double least = 0;
    /// `undecided` if a slack is too near 0 for its sign to be sure.
    Verdict verdict = Verdict::holds;
    std::uint64_t work = 0;
  };

  /// The specification and the property must outlive it.
  Margins(const Specification& spec, const Property& property, const ResponseLayout& layout);

  /// The conjuncts' comparisons, by their indices in the property's nodes; in order.
  [[nodiscard]] const std::vector<std::size_t>& nodes() const { return nodes_; }
  /// One slack for each of those; minus infinity where it takes `final` of what does not settle.
  [[nodiscard]] Vector operator()(const Vector& response) const;
  [[nodiscard]] Summary summary(const Vector& response) const;
  /// The input under which the least slack is reached, of all nodes or of `only` one; absent if
  /// that is not finite.
  [[nodiscard]] std::optional<Witness> worst_case(const Vector& response,
                                                  std::optional<std::size_t> only = {}) const;

 private:
  const Specification* spec_;
  const Property* property_;
  ResponseLayout layout_;
  std::vector<std::shared_ptr<const ConvexScenario>> parts_;
  std::vector<std::size_t> nodes_;
};

/// The least and greatest value, rest included, that each input may take under some properties.
struct InputReach {
  Vector lower;
  Vector upper;
};

[[nodiscard]] InputReach input_reach(const Specification& spec,
                                     std::span<const Property> properties);

}  // namespace ltlpc::compiler
