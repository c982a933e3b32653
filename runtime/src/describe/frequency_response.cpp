#include <Eigen/Eigenvalues>
#include <complex>
#include <numbers>

#include "decide/phase.hpp"
#include "identify/step_response.hpp"
#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/runtime/diagnostics.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

constexpr double turn = 2 * std::numbers::pi;

/// (zI - A)⁻¹ b at each point z. In Hessenberg form, one point costs the square of the states.
class Resolvent {
 public:
  /// A column for each point. The draws of a declared model share it, so the last one is kept.
  const Eigen::MatrixXcd& at(const Eigen::ArrayXcd& points, const Matrix& A, const Vector& b) {
    if (A.rows() == A_.rows() && A == A_ && b == b_) return states_;
    const Eigen::HessenbergDecomposition<Matrix> form(A_ = A);
    const Matrix Q = form.matrixQ();
    const Matrix H = form.matrixH();
    const Vector turned = Q.transpose() * (b_ = b);
    const Index n = A.rows();
    states_.resize(n, points.size());
    Eigen::Matrix<std::complex<double>, -1, -1, Eigen::RowMajor> system(n, n + 1);
    for (Index k = 0; k < points.size(); ++k) {
      system << -H.cast<std::complex<double>>(), turned.cast<std::complex<double>>();
      system.diagonal().array() += points[k];
      for (Index i = 0; i + 1 < n; ++i) {
        if (std::norm(system(i + 1, i)) > std::norm(system(i, i)))
          system.row(i).swap(system.row(i + 1));
        system.row(i + 1) -= system(i + 1, i) / system(i, i) * system.row(i);
      }
      auto x = system.col(n);
      for (Index i = n; i-- > 0;) {
        x[i] /= system(i, i);
        x.head(i) -= x[i] * system.col(i).head(i);
      }
      states_.col(k) = Q.lazyProduct(x);
    }
    return states_;
  }

 private:
  Matrix A_;
  Vector b_;
  Eigen::MatrixXcd states_;
};

}  // namespace

FrequencyResponse frequency_response(const compiler::Specification& spec, const Identified& plant,
                                     Index output, Index input, const Vector& frequencies,
                                     std::uint64_t seed) {
  constexpr double budget = 4e9;
  const auto [block, place] = block_of(plant, output);
  const auto number = static_cast<std::size_t>(block - plant.blocks.data());
  const auto points = static_cast<double>(frequencies.size());
  double work = 1;
  for (const auto& part :
       block->members.front().plant(block->components.front().parameters.mean).parts) {
    const auto states = static_cast<double>(part.states());
    work += states * states * (5 * states + 16 * points);
  }
  // The draws of a declared model share that work.
  const auto count = static_cast<Index>(std::min(200.0, budget / work * (spec.model ? 200 : 1)));
  if (count < 20) return {};

  const auto delayed = [&](Index samples) -> Eigen::ArrayXcd {
    return frequencies.array().unaryExpr(
        [&](double f) { return std::polar(1.0, -turn * f * static_cast<double>(samples)); });
  };
  const Eigen::ArrayXcd circle = delayed(-1);
  const solver::Distribution levels =
      plant.responses({std::ssize(spec.inputs), std::ssize(spec.outputs), 0, 1});
  Matrix gains(frequencies.size(), count);
  Matrix phases(frequencies.size(), count);
  Resolvent resolvent;
  for (Index k = 0; const solver::Draw& draw : solver::draw(levels, seed, 0, count)) {
    const Member& member = block->members[block->components[draw.components[number]].member];
    Eigen::ArrayXcd response = Eigen::ArrayXcd::Zero(frequencies.size());
    for (const auto& [A, B, C, D, delay, sparse] : member.plant(draw.parameters[number]).parts) {
      response += D(place, input) * delayed(delay);
      if (B.col(input).isZero(0)) continue;
      response +=
          delayed(delay) *
          C.row(place).lazyProduct(resolvent.at(circle, A, B.col(input))).transpose().array();
    }
    gains.col(k) = response.abs();
    phases.col(k) = unwrapped_degrees(response, k == 0 ? -90 : phases(0, 0));
    ++k;
  }
  return {solver::row_quantiles(gains), solver::row_quantiles(phases)};
}

}  // namespace ltlpc::runtime
