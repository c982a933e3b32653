#include "ltlpc/compiler/check.hpp"

#include <algorithm>
#include <array>

#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::compiler {
namespace {

Witness worst_case(const Specification& spec, const Property& property,
                   const solver::SupportSet& set, const solver::Tightest& worst,
                   const Vector& response) {
  const Vector values = set.rows * response + set.constants;
  const Index inputs = set.step_set.dimension();
  const solver::SupportSet::Bound& bound = *worst.bound;
  Witness witness{Rows(bound.length, inputs),
                  {},
                  bound.length - 1,
                  spec.source.excerpt(property.nodes[bound.label].span)};
  for (Index step = 0; step < bound.length; ++step) {
    const Vector swing = set.step_set.farthest(
        bound.sign * values.segment(worst.chain->first_row + step * inputs, inputs));
    for (Index i = 0; i < inputs; ++i) {
      const Input& input = spec.inputs[i];
      witness.inputs(witness.time - step, i) =
          std::clamp(input.rest + swing[i], input.lower, input.upper);
    }
  }
  const Index states = spec.initial_set.dimension();
  witness.initial_state = spec.initial_set.farthest(
      spec.initial_set.is_point() ? Vector::Zero(states).eval()
                                  : values.segment(bound.fixed + 1, states).eval());
  return witness;
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array names{"holds", "violated", "undecided", "misfit"};
  return names.at(static_cast<std::size_t>(verdict));
}

Decision decide(const Specification& spec, const Property& property, const ResponseLayout& layout,
                const Vector& response) {
  if (!property.is_convex()) {
    throw grammar::SourceError(spec.source, property.nodes[property.choices.front().node].span,
                               "this makes the formula not convex");
  }
  const solver::SupportSet set = lower(spec, property, layout);
  const solver::Tightest worst = solver::tightest(set, response);
  Decision decision{.verdict = worst.inside() ? Verdict::holds : Verdict::violated};
  if (worst.bound != nullptr) {
    decision.margin = worst.slack;
    decision.witness = worst_case(spec, property, set, worst, response);
  }
  return decision;
}

Decision check(const Specification& spec, const Property& property, const Vector& theta) {
  const Model& model = spec.declared_model("`check`", theta);
  const ResponseLayout layout = response_layout(spec, property, std::array{&model});
  return decide(spec, property, layout, model.response(layout)(theta));
}

}  // namespace ltlpc::compiler
