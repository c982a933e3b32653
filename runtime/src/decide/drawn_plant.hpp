#pragma once

#include <span>
#include <vector>

#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

/// One plant of any posterior, with one or several draws of its linear parameters.
struct DrawnPlant {
  /// The linear plant whose outputs are `gains` times the drawn one's, and rest `levels` higher.
  struct Face {
    Vector gains;
    Vector levels;
  };
  /// Its responses, as far as a property needs them: to its horizon, or until they have settled.
  struct Followed {
    /// Plants share a few.
    compiler::ResponseLayout layout;
    /// A column for each draw, with straight curves and gains of 1.
    Matrix responses;
    /// They end too early, and so cannot show a `holds`.
    bool is_cut = false;
  };

  /// The draws come in opposite pairs. Of a mixture, each lane's plants are Sobol points.
  DrawnPlant(const Identified& posterior, Index number, Index draws, std::uint64_t seed);

  /// One for each block: the member, and its parameters in a column for each draw.
  std::vector<const Member*> members;
  std::vector<Matrix> parameters;
  /// The same members, if they are learned.
  std::vector<const learned::Plant*> outputs;

  /// One draw with all its outputs, straight curves and gains of 1.
  [[nodiscard]] compiler::Plant plant(Index draw) const;
  /// For each run, the linear plants that the curves of the outputs in a property lie between; with
  /// none, those of every output, for any change. A property has to hold in every run, and is in
  /// doubt in one if its faces differ on it.
  [[nodiscard]] std::vector<std::vector<Face>> runs(const compiler::Specification& spec,
                                                    const compiler::Property* property) const;
  [[nodiscard]] Followed follow(const compiler::Specification& spec,
                                const compiler::Property& property) const;
  /// About how many steps it takes to follow it.
  [[nodiscard]] std::uint64_t work(const compiler::ResponseLayout& layout) const;
};

/// The same response on a face.
[[nodiscard]] Vector on_face(Vector response, const compiler::ResponseLayout& layout,
                             const DrawnPlant::Face& face);

}  // namespace ltlpc::runtime
