#include "ltlpc/compiler/feasible_set.hpp"

#include <fmt/format.h>

#include "feasible/convexity.hpp"
#include "feasible/endless.hpp"
#include "feasible/finite.hpp"
#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::compiler {

solver::Description feasible_set(const Specification& spec, const Property& property,
                                 const CompileOptions& options) {
  std::ignore = spec.declared_model("`compile`");
  if (!(options.tolerance >= 1e-10 && options.tolerance < 1)) {
    throw std::invalid_argument(
        fmt::format("the tolerance must be at least 1e-10 and below 1, not {}", options.tolerance));
  }
  require_convex(spec, property);
  const solver::DescribeOptions listing{options.generators, options.max_facets, options.execution};
  if (has_plain_set(spec, property)) {
    return finite_set(spec, property.is_endless() ? with_an_end(spec, property, options) : property,
                      listing);
  }
  const Index size = spec.model->parameters();
  if (property.reads_final() && !is_stable(spec.model->basis)) {
    return solver::describe(solver::Polyhedron{Rows::Zero(1, size), -Vector::Ones(1)}, listing);
  }
  return solver::describe(parameter_set(spec, property), solver::PowerMap::identity(size), listing);
}

}  // namespace ltlpc::compiler
