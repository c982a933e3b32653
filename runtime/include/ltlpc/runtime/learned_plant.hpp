#pragma once

#include <array>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "ltlpc/compiler/response.hpp"

/// The plants that are learned where no model is declared. Times are in samples.
namespace ltlpc::runtime::learned {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// x(t) = A·x(t-1) + B·v(t), with the two outputs C·x(t).
struct Realisation {
  Eigen::Matrix3d A = Eigen::Matrix3d::Zero();
  Eigen::Vector3d B = Eigen::Vector3d::Zero();
  Eigen::Matrix<double, 2, 3> C = Eigen::Matrix<double, 2, 3>::Identity();
};

/// One path from an input to an output. It has two responses, each with an unknown weight.
struct Branch {
  enum class Kind {
    lag,        ///< Two lags in series, and the derivative of that by the first one's pole.
    resonance,  ///< A damped oscillation, in both phases.
    growth,     ///< An unstable mode, in both phases if it oscillates.
    direct      ///< The input itself, and nothing.
  };
  Kind kind = Kind::lag;
  Index input = 0;
  /// A fraction is shared between the two nearest samples.
  double delay = 0;
  /// In which the response falls, or grows, by a factor of e; `never` for an integrator.
  double time_constant = 0;
  double second_lag = 0;
  double period = never;
  /// The factor on the input.
  double gain = 1;

  [[nodiscard]] bool settles() const { return kind != Kind::growth && time_constant < never; }
  [[nodiscard]] Realisation realisation() const;
  /// The state that a constant input of 1 keeps; 0 for an integrator.
  [[nodiscard]] Eigen::Vector3d steady_state() const;
  /// Both responses to a unit step, once they have settled.
  [[nodiscard]] Eigen::Vector2d steady_gain() const;
  /// The lag from which at most about `tolerance` is left of all that dies away in it.
  [[nodiscard]] Index memory(double tolerance) const;
};

/// A static curve through the origin: v plus a cubic, which goes on straight beyond low and high.
struct Curve {
  double low = -1;
  double high = 1;
  /// Of s, s² and s³, where s runs from -1 at `low` to 1 at `high`.
  std::array<double, 3> coefficients{};

  [[nodiscard]] bool is_straight() const { return coefficients == std::array<double, 3>{}; }
  [[nodiscard]] double operator()(double v) const;
  /// The least and the greatest value between two points, which may be infinite.
  [[nodiscard]] std::array<double, 2> range(double from, double to) const;
  /// The least and the greatest slope anywhere.
  [[nodiscard]] std::array<double, 2> slopes() const;
};

/// A family of plants with one output. With G the weighted sum of an input's branches, in each run
///
///     y = offset + level + gain·sensor(Σ G·actuator(u - rest)).
///
/// Its parameters are the two weights of each branch, and then the offset.
struct Plant {
  struct Run {
    double gain = 1;
    double level = 0;
  };
  std::vector<Branch> branches;
  /// One for each input.
  std::vector<Curve> actuators;
  Curve sensor;
  /// The conditions that a verdict has to cover.
  std::vector<Run> runs{{}};

  [[nodiscard]] Index parameters() const { return 2 * std::ssize(branches) + 1; }
  /// From the parameters to the response, with straight curves and a gain of 1.
  [[nodiscard]] solver::AffineMap response(const compiler::ResponseLayout& layout) const;
  /// The output from rest under these values of u - rest, with a gain of 1.
  [[nodiscard]] Vector output(const Vector& parameters, const Rows& inputs) const;
};

/// A sample of plants comes from this many chains, each cut into batches. Plant k is from chain
/// k mod `chains`, and from batch k mod `chains·batches_a_chain`.
inline constexpr Index chains = 4;
inline constexpr Index batches_a_chain = 4;

/// Impulse responses summed over blocks of lags, which are so short that a weighted sum of the
/// responses loses about 0.05% of its absolute sum at most.
struct BlockSums {
  /// The lag after each block's last.
  std::vector<Index> ends;
  /// A row for each block, and two columns for each branch.
  Matrix sums;
};

/// A block ends at each of `cuts`, which rise. The last of them ends the last block.
[[nodiscard]] BlockSums block_sums(std::span<const Branch> branches, std::span<const Index> cuts);

}  // namespace ltlpc::runtime::learned
