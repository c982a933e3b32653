#pragma once

#include <span>
#include <vector>

#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

/// One plant of a learned posterior, with several draws of its parameters.
struct DrawnPlant {
  /// The linear plant whose outputs are `gains` times the drawn one's, and rest `levels` higher.
  struct Face {
    Vector gains;
    Vector levels;
  };

  /// The draws come in opposite pairs.
  DrawnPlant(const Identified& posterior, Index number, Index draws, std::uint64_t seed);

  /// One for each output: the plant, and its parameters in a column for each draw.
  std::vector<const learned::Plant*> outputs;
  std::vector<Matrix> parameters;

  /// For each run, the linear plants that the curves of the outputs in a property lie between. The
  /// property has to hold in every run, and is in doubt in one if its faces differ on it.
  [[nodiscard]] std::vector<std::vector<Face>> runs(const compiler::Specification& spec,
                                                    const compiler::Property& property) const;
  /// Each draw's response in a column, with straight curves and gains of 1.
  [[nodiscard]] Matrix responses(const compiler::ResponseLayout& layout) const;
};

/// How far each plant of a learned posterior is followed for a property: to its horizon, or until
/// the plant has settled. Plants share a few layouts.
struct DrawnLayouts {
  DrawnLayouts(const compiler::Specification& spec, const compiler::Property& property,
               const Identified& posterior);

  std::vector<compiler::ResponseLayout> layouts;
  /// For each plant, its layout; and whether that ends before both, so that it cannot show a
  /// `holds`.
  std::vector<std::size_t> of_plant;
  std::vector<bool> is_cut;
};

/// The same response on a face.
[[nodiscard]] Vector on_face(Vector response, const compiler::ResponseLayout& layout,
                             const DrawnPlant::Face& face);

}  // namespace ltlpc::runtime
