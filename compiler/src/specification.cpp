#include "ltlpc/compiler/specification.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::compiler {

Vector Specification::rest() const {
  Vector values(inputs.size());
  for (Index i = 0; i < values.size(); ++i) values[i] = inputs[i].rest;
  return values;
}

const Model& Specification::declared_model(std::string_view purpose) const {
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
    throw std::invalid_argument(fmt::format(
        "theta has {}, but the model has {} ({}{})", grammar::counted(theta.size(), "value"),
        grammar::counted(declared.parameters(), "parameter"), names.front(),
        names.size() > 1 ? " to " + names.back() : ""));
  }
  if (!theta.allFinite()) throw std::invalid_argument("theta must hold finite numbers");
  return declared;
}

bool Specification::has_prior() const { return prior || physical; }

Plant Specification::plant(std::string_view purpose, const Vector& theta) const {
  return declared_model(purpose, theta).plant(theta);
}

std::vector<std::string> Specification::parameter_names() const {
  std::vector<std::string> names;
  if (!model) return names;
  for (const Signal& output : outputs) {
    const std::string prefix = outputs.size() > 1 ? output.name + "." : "";
    for (Index k = 1; k <= model->states(); ++k)
      names.push_back(fmt::format("{}theta{}", prefix, k));
    for (const Input& input : inputs) {
      if (!model->feedthrough) names.push_back(fmt::format("{}d_{}", prefix, input.name));
    }
    if (!model->offset) names.push_back(prefix + "offset");
  }
  return names;
}

void Specification::keep_properties(const std::vector<std::string>& names) {
  std::vector<std::string> known;
  for (const Property& property : properties) known.push_back(property.name);
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) != known.end()) continue;
    throw std::invalid_argument(
        fmt::format("there is no property {}; {}", grammar::ticked(name),
                    grammar::suggest(name, known, "choose " + grammar::alternatives(known))));
  }
  std::erase_if(properties, [&](const Property& property) {
    return std::ranges::find(names, property.name) == names.end();
  });
}

}  // namespace ltlpc::compiler
