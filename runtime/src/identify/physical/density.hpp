#pragma once

#include "identify/physical/likelihood.hpp"

namespace ltlpc::runtime::physical {

/// Where a parameter lies in its range, from 0 to 1, is Φ(z). So the prior on z is standard normal,
/// and a posterior that presses against an end, or says nothing, is still a bump.
[[nodiscard]] Vector places_of(const Vector& z);
[[nodiscard]] Vector values_at(const compiler::Specification& spec, const Vector& places);

/// The posterior of a physical model's parameters, up to a factor. Threads may share it.
struct Density {
  struct Value {
    /// Over z; minus infinity where the model overflows.
    double log_density = 0;
    double log_shape = 0;
    /// The mean of all linear unknowns, and then each output's covariance of them.
    Vector linear;
  };
  /// Gauss and Newton's: near these places, minus the log likelihood is gᵀd + dᵀHd / 2.
  struct Slope {
    Vector g;
    Matrix H;
  };

  const Dataset* data = nullptr;
  /// For each output, the colours that are summed over. The first is the likeliest.
  std::vector<std::vector<Colour>> colours;

  [[nodiscard]] Index size() const { return std::ssize(data->spec->parameters); }
  /// With only the likeliest colours.
  [[nodiscard]] Density likeliest() const;
  /// About the nanoseconds that a value takes.
  [[nodiscard]] double cost() const;
  [[nodiscard]] Value operator()(const Vector& z) const { return mixed(z, terms(z, true)); }
  /// What a value is made of. A column has a log weight, a shape's weight, and the linear unknowns'
  /// mean and covariance. There is one for each output under its likeliest colour; and then, if
  /// `all` are asked for, what each other colour adds to that. They are NaN if it overflows.
  [[nodiscard]] Matrix terms(const Vector& z, bool all) const;
  [[nodiscard]] Value mixed(const Vector& z, const Matrix& terms) const;
  /// Under the likeliest colours, in the parameters that are `free`. Central differences cost twice
  /// as much, and do not take a ridge for a slope.
  [[nodiscard]] Slope slope(const Vector& places, std::span<const Index> free, bool central) const;
  /// For each output, one for each colour or for the likeliest alone.
  [[nodiscard]] std::vector<std::vector<Explanation>> explanations(const Vector& places,
                                                                   bool all) const;
  /// The law that a value's `linear` stands for.
  [[nodiscard]] solver::Gaussian linear_law(const Vector& linear) const;
};

}  // namespace ltlpc::runtime::physical
