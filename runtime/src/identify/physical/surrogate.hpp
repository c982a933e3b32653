#pragma once

#include <array>

#include "identify/physical/modes.hpp"

namespace ltlpc::runtime::physical {

/// The density, with cubics or quartics for its terms near one mode. They stand for all of them, so
/// that a draw costs no pass over the records; or else for what the less likely colours add; or for
/// none.
///
/// The terms bend where a dead time passes a whole sample, so a quadratic is added past each bend.
class Surrogate {
 public:
  /// They stand only for what they match to well within the error of so many draws.
  Surrogate(const Density& density, const Mode& mode, Index draws,
            const solver::Execution& execution);

  [[nodiscard]] bool is_whole() const { return is_whole_; }
  /// Whether Laplace's law is near enough to draw from.
  [[nodiscard]] bool is_normal() const { return is_normal_; }
  /// About the nanoseconds that a value takes, if a tenth are not covered.
  [[nodiscard]] double cost() const {
    if (radius_ == 0) return density_.cost();
    return density_.cost() / 10 + (is_whole_ ? 0 : density_.likeliest().cost());
  }
  [[nodiscard]] Density::Value operator()(const Vector& z) const;

 private:
  using Delays = Eigen::ArrayX<Index>;

  void fit(Index degree, Index draws, const solver::Execution& execution);
  [[nodiscard]] Delays delays_at(const Vector& x) const;
  /// Sets the delays that are covered, and returns the least share of the points beside a bend.
  double find_bends(const Matrix& points);
  /// Zeros where the delays are not covered.
  [[nodiscard]] Vector monomials(const Vector& x) const;
  [[nodiscard]] Matrix terms(const Vector& monomials) const;

  const Density& density_;
  const Mode& mode_;
  /// Of the ball that they cover, in Laplace's deviations; 0 if they stand for nothing.
  double radius_ = 0;
  bool is_whole_ = false;
  bool is_normal_ = false;
  /// Of each monomial. The first `quadratic_` are those of a quadratic.
  std::vector<std::array<Index, 4>> factors_;
  Index quadratic_;
  /// For each of the plant's parts, the least and the greatest delay that is covered.
  Delays least_;
  Delays greatest_;
  /// A row for each of the terms' numbers, about their values at the mode.
  Matrix weights_;
  Matrix origin_;
};

}  // namespace ltlpc::runtime::physical
