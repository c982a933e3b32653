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
  /// One draw's response, with straight curves and gains of 1.
  [[nodiscard]] Vector response(const compiler::ResponseLayout& layout, Index draw) const;
};

/// The same response on a face.
[[nodiscard]] Vector on_face(Vector response, const compiler::ResponseLayout& layout,
                             const DrawnPlant::Face& face);

}  // namespace ltlpc::runtime
