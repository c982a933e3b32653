#pragma once

#include <memory>
#include <vector>

#include "design/descent.hpp"
#include "design/limits.hpp"

namespace ltlpc::runtime {

/// A family of inputs within the limits, and a local search over it.
class Form {
 public:
  /// A member of the family.
  struct Point {
    Rows coefficients;
    /// For free samples: the row at which each row of coefficients takes over, and then the end.
    std::vector<Index> edges;
  };

  virtual ~Form() = default;

  /// Points to search from, the most promising first.
  [[nodiscard]] virtual std::vector<Point> starts(Objective& objective, std::size_t count,
                                                  std::uint64_t seed) const = 0;
  [[nodiscard]] virtual Point improved(Objective& objective, Point point,
                                       Index evaluations) const = 0;
  /// Its input over any number of rows, within the limits to rounding.
  [[nodiscard]] virtual Rows inputs(const Point& point, Index rows) const = 0;
};

/// After the rows of `lead`, every sample is free; past `rows`, all repeats. The search starts from
/// simple patterns, the worst cases among them. The limits must outlive the form.
[[nodiscard]] std::unique_ptr<Form> free_form(const InputLimits& limits, Index rows, Rows lead,
                                              std::vector<Rows> worst_cases);

/// Sums of sines about the centre of the limits that just touch them, sampled once each hold.
[[nodiscard]] std::unique_ptr<Form> multisine_form(const InputLimits& limits, Index rows,
                                                   const Multisine& multisine);

/// Such a sum with equal amplitudes and random phases.
[[nodiscard]] Rows random_multisine(const InputLimits& limits, Index rows,
                                    const Multisine& multisine, std::uint64_t seed);

/// The harmonics that samples taken once each hold can carry.
[[nodiscard]] Index usable_harmonics(const Multisine& multisine, Index hold);

}  // namespace ltlpc::runtime
