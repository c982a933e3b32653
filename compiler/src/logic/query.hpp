#pragma once

#include <optional>
#include <vector>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler::logic {

/// Can inputs that meet these restrictions make one of these obligations fail? With no obligation:
/// can any meet them? Only an eventually may have no end, and it then speaks of inputs alone.
struct Query {
  std::vector<Node> nodes;
  /// The assumptions too.
  std::vector<Restriction> premise;
  std::vector<Obligation> obligations;
  /// A counterexample must see its premise out to this time.
  Index premise_horizon = 0;
  /// A counterexample can be put off by so many samples at rest; 0 if it cannot.
  Index cycle = 0;
  /// To be one of the property, a counterexample waits at rest for `delay` samples, and then keeps
  /// its last input for `padding` more.
  Index delay = 0;
  Index padding = 0;

  /// The obligations cut off after time `cap`, less the times that later ones imply.
  [[nodiscard]] std::vector<Obligation> decisive(Index cap = forever) const;
};

/// The query for some of a scenario's conjuncts. What has no end gets one where the plant repeats
/// itself.
[[nodiscard]] Query query_of(const Specification& spec, const Property& property,
                             const ResponseLayout& layout, const Scenario& scenario,
                             std::vector<Obligation> obligations);

/// A query that may answer another.
struct Attempt {
  Query query;
  /// Whether its counterexample is one of the other's; and whether the other has none if it has
  /// none.
  bool finds = true;
  bool proves = true;
  /// Its longest window.
  Index window = 0;
};

/// Ways to answer a query, the cheapest first and itself last.
[[nodiscard]] std::vector<Attempt> attempts(const Query& query, const Property& property,
                                            const ResponseLayout& layout);

}  // namespace ltlpc::compiler::logic
