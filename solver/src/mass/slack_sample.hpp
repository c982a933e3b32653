#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ltlpc/solver/execution.hpp"
#include "mass/kernel.hpp"
#include "mass/parts.hpp"

namespace ltlpc::solver {

enum class Quantity : std::uint8_t {
  slack,
  /// The largest scale of the step set at which a point is inside; -1 if there is none.
  scale,
};

/// Both quantities at Sobol points of a part, stratified by its choices.
class SlackSample {
 public:
  SlackSample(const Part& part, std::uint64_t seed);

  /// Grows to about this many points. Returns the arithmetic operations in them, roughly.
  double grow(Index points, const Execution& execution);
  /// The chance that a quantity is at least x, and the standard error of that.
  [[nodiscard]] double reaches(Quantity quantity, double x) const;
  [[nodiscard]] double error(Quantity quantity, double x) const;

 private:
  struct Layer {
    Choice choice;
    std::optional<Packed<double>> body;
    double work_of_point = 0;
    std::array<std::vector<double>, 2> values;
  };
  void grow(std::size_t index, Index points, const Execution& execution);

  const Part* part_;
  std::uint64_t seed_;
  std::vector<Layer> layers_;
};

}  // namespace ltlpc::solver
