#pragma once

#include <complex>
#include <span>
#include <vector>

#include "loop/realisation.hpp"
#include "ltlpc/compiler/closed_loop.hpp"

namespace ltlpc::compiler {

/// A loop in the frequency domain, broken at its controlled inputs. With M(z) the way from them
/// round to themselves, it is stable when det(I - M) turns about 0 once for each pole of M that
/// does not die away, as z goes round the circle of `stable_radius`.
class Nyquist {
 public:
  /// All must outlive it.
  Nyquist(const Specification& spec, const Controller& controller,
          std::span<const Subsystem> plant);

  [[nodiscard]] Stability stability();
  /// For one controlled input, at a frequency in radians a sample.
  [[nodiscard]] std::complex<double> open_loop(double frequency) { return at(frequency).loop; }

 private:
  struct Point {
    double frequency = 0;
    std::complex<double> determinant;
    std::complex<double> loop;
  };
  /// A subsystem in its Schur coordinates, with the entrances of controlled inputs alone.
  struct Turned {
    const Eigen::MatrixXcd& T;
    Eigen::MatrixXcd C;
    struct Entrance {
      Index column = 0;
      Index delay = 0;
      Eigen::VectorXcd B;
      const Vector& D;
    };
    std::vector<Entrance> entrances;
    /// Room for the states' response.
    Eigen::MatrixXcd states;
  };

  [[nodiscard]] Point at(double frequency);
  [[nodiscard]] std::vector<Point> sweep();
  void find_margins(std::span<const Point> points, Stability& stability);

  const Controller& controller_;
  Index free_;
  Index outputs_;
  Index inputs_;
  std::vector<Turned> plant_;
  std::vector<std::complex<double>> poles_;
  Index lasting_poles_ = 0;
  /// Bounds the samples that a signal takes round the loop.
  Index delay_ = 1;
  /// Each signal's response to the controlled inputs: through the plant, and then past it.
  Eigen::MatrixXcd responses_;
  /// The same for what the controllers ask of those inputs.
  Eigen::MatrixXcd round_;
};

}  // namespace ltlpc::compiler
