#pragma once

#include <memory>
#include <string>

#include "ltlpc/compiler/model.hpp"
#include "ltlpc/compiler/plant.hpp"

namespace ltlpc::compiler {

struct ModelForm;
struct Specification;

/// A model that is written in `parameter`s, or is wholly known. What `values` of those leave open
/// enters linearly: theta, if the model has a basis and no C; and else the levels of the outputs
/// that have no constant. A call throws a SourceError for values at which there is no model.
class PhysicalModel {
 public:
  explicit PhysicalModel(std::shared_ptr<const ModelForm> form) : form_(std::move(form)) {}

  /// Such as "state_space with 2 states".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] Index outputs() const;
  /// The length of x(0); 0 for transfer functions.
  [[nodiscard]] Index states() const;
  [[nodiscard]] bool has_theta() const;
  [[nodiscard]] bool has_constant(Index output) const;
  [[nodiscard]] Index linear_unknowns() const;

  /// If it has theta.
  [[nodiscard]] Model family(const Vector& values) const;
  /// Levels that are not given are 0.
  [[nodiscard]] Plant plant(const Vector& values, const Vector& linear = {}) const;

 private:
  std::shared_ptr<const ModelForm> form_;
};

/// A sentence on what `initial` counts from, if that is not 0.
[[nodiscard]] std::string origin_note(const Specification& spec);

}  // namespace ltlpc::compiler
