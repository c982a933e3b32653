#include "ltlpc/compiler/specification.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::compiler {

Vector Specification::rest() const {
  Vector values(inputs.size());
  for (Index i = 0; i < values.size(); ++i) values[i] = inputs[i].rest;
  return values;
}

const Model& Specification::declared_model(std::string_view purpose) const {
  if (!parameters.empty() || physical) {
    throw grammar::SourceError(
        source, parameters.empty() ? outputs.front().span : parameters.front().span,
        fmt::format("{} is for models whose unknowns are theta, and this one has {}; use `check` "
                    "or `verify`",
                    purpose, parameters.empty() ? "no unknown parameter" : "a `parameter`"));
  }
  require_period();
  if (model) return *model;
  throw grammar::SourceError(
      source, outputs.front().span,
      fmt::format(
          "{} needs named parameters, and with no `model` there are none; declare one, such "
          "as `model laguerre(order = 4, pole = 0.8)`, or use `verify` on a record",
          purpose));
}

const Model& Specification::declared_model(std::string_view purpose, const Vector& theta) const {
  const Model& declared = declared_model(purpose);
  if (theta.size() != declared.parameters()) {
    const std::vector<std::string> names = parameter_names();
    throw std::invalid_argument(
        fmt::format("{}, but the model has {} ({}{})",
                    theta.size() == 0 ? "--theta is required: no value is given"
                                      : "theta has " + grammar::counted(theta.size(), "value"),
                    grammar::counted(declared.parameters(), "parameter"), names.front(),
                    names.size() > 1 ? " to " + names.back() : ""));
  }
  if (!theta.allFinite()) throw std::invalid_argument("theta must hold finite numbers");
  return declared;
}

bool Specification::has_prior() const { return prior || (physical && !physical->has_theta()); }

Plant Specification::plant(std::string_view purpose, const Vector& theta) const {
  if (!parameters.empty()) {
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) names.push_back(grammar::ticked(parameter.name));
    const Parameter& first = parameters.front();
    throw grammar::SourceError(
        source, first.span,
        fmt::format("{} needs a value for {}; set {}, as in --set {}={:g}", purpose,
                    fmt::join(names, ", "), names.size() > 1 ? "each" : "it", first.name,
                    first.lower / 2 + first.upper / 2));
  }
  if (!physical) return declared_model(purpose, theta).plant(theta);
  if (theta.size() > 0) throw std::invalid_argument("this model has no theta; leave that out");
  return physical->plant({});
}

std::vector<std::string> Specification::parameter_names() const {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  std::optional<Model> family = model;
  if (physical && physical->has_theta()) {
    family = physical->family(
        Vector::NullaryExpr(std::ssize(parameters), [&](Index k) { return parameters[k].upper; }));
  }
  if (!family) return names;
  for (const Signal& output : outputs) {
    const std::string prefix = outputs.size() > 1 ? output.name + "." : "";
    for (Index k = 1; k <= family->states(); ++k)
      names.push_back(fmt::format("{}theta{}", prefix, k));
    for (const Input& input : inputs) {
      if (!family->feedthrough) names.push_back(fmt::format("{}d_{}", prefix, input.name));
    }
    if (!family->offset) names.push_back(prefix + "offset");
  }
  return names;
}

void Specification::keep_properties(const std::vector<std::string>& names) {
  std::vector<std::string> known;
  for (const Property& property : properties) known.push_back(property.name);
  for (const std::string& name : names) {
    if (std::ranges::contains(known, name)) continue;
    throw std::invalid_argument(
        fmt::format("there is no property {}; {}", grammar::ticked(name),
                    grammar::suggest(name, known, "choose " + grammar::alternatives(known))));
  }
  std::erase_if(properties, [&](const Property& property) {
    return !std::ranges::contains(names, property.name);
  });
}

}  // namespace ltlpc::compiler
