// The rows c·e^(At) of a sparse A, by Arnoldi's method on W = (I - γA)⁻¹A. That takes no longer
// however stiff A is, and one small space serves many samples.
#include <fmt/format.h>

#include <Eigen/SparseLU>
#include <cmath>

#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/execution.hpp"
#include "physical/exponential.hpp"
#include "physical/output_rows.hpp"
#include "physical/product.hpp"

namespace ltlpc::compiler {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

/// A space is trusted for as long as its leading part agrees with it to this share of the start.
constexpr Index krylov_size = 48;
constexpr Index krylov_check = 40;
constexpr double krylov_tolerance = 1e-12;
/// Stiff modes add their rounding to that, up to this.
constexpr double stiff_tolerance = 1e-9;
/// In spaces × states.
constexpr double most_krylov_work = 4e7;

/// About how many radians a sample A can turn. Couplings of one sign both ways only diffuse.
double fastest_turn(const Sparse& A) {
  Vector sums = Vector::Zero(A.rows());
  for (Index j = 0; j < A.cols(); ++j) {
    for (Sparse::InnerIterator entry(A, j); entry; ++entry) {
      const double both = entry.value() * A.coeff(j, entry.row());
      if (both <= 0) sums[entry.row()] += both < 0 ? std::sqrt(-both) : std::abs(entry.value());
    }
  }
  return sums.maxCoeff();
}

/// Follows r' = M r.
class Flow {
 public:
  /// A shift beyond a turn would let a space take a fast oscillation for a decay.
  Flow(const Sparse& M, double turn) : M_(M), longest_shift_(1 / std::max(1e-9, turn)) {}

  /// The next samples after `state`, at least one and at most `most`, as weights on `basis()`.
  Rows next(Vector state, Index elapsed, Index most) {
    for (Index done = 0;;) {
      // A space reaches some tens of shifts ahead, and a state grows smoother as time passes.
      const double wanted =
          std::min(longest_shift_, std::max(0.5, static_cast<double>(elapsed) / 4));
      if (wanted < shift_ || wanted > 4 * shift_) factorise(wanted);
      const double size = span(state);
      Vector weights = size * Vector::Unit(step_.rows(), 0);
      Vector rough = weights.head(rough_step_.rows());
      Rows samples(0, weights.size());
      const Index before = done;
      while (samples.rows() < most) {
        const Vector further = step_ * weights;
        rough = rough_step_ * rough;
        Vector gap = further;
        gap.head(rough.size()) -= rough;
        if (!(gap.norm() <= tolerance_ * std::max(size, further.norm()))) break;
        weights = further;
        if (++done % parts_ != 0) continue;
        samples.conservativeResize(samples.rows() + 1, Eigen::NoChange);
        samples.bottomRows<1>() = weights;
      }
      if (samples.rows() > 0) return samples;
      state = basis().transpose() * weights;
      if (done > before) continue;
      if (shift_ <= 0.5) {
        if (parts_ >= 1 << 20) refuse();
        parts_ *= 2;
        done *= 2;
      }
      longest_shift_ = std::clamp(0.5 / static_cast<double>(parts_), shift_ / 8, shift_);
    }
  }

  [[nodiscard]] Eigen::Ref<const Rows> basis() const { return basis_.topRows(step_.rows()); }

 private:
  void factorise(double shift) {
    shift_ = shift;
    Sparse identity(M_.rows(), M_.cols());
    identity.setIdentity();
    solver_.compute(identity - shift_ * M_);
    if (solver_.info() != Eigen::Success) refuse();
  }

  [[noreturn]] void refuse() const {
    throw solver::LimitError(fmt::format(
        "this model of {} states rings or grows too fast to be followed within the limit of work; "
        "shorten the horizon, or reduce the model",
        M_.rows()));
  }

  /// Makes the space of a state, and returns its length.
  double span(const Vector& state) {
    work_ += static_cast<double>(M_.rows());
    if (work_ > most_krylov_work) refuse();
    const double size = state.stableNorm();
    basis_.resize(krylov_size + 1, M_.rows());
    basis_.row(0) = state.stableNormalized();
    Matrix H = Matrix::Zero(krylov_size + 1, krylov_size);
    Index count = 0;
    for (bool closed = false; !closed && count < krylov_size;) {
      Vector w = solver_.solve(Vector(M_ * basis_.row(count).transpose()));
      const double whole = w.norm();
      const auto known = basis_.topRows(count + 1);
      for (int pass = 0; pass < 2; ++pass) {
        const Vector along = known * w;
        w.noalias() -= known.transpose() * along;
        H.col(count).head(count + 1) += along;
      }
      H(count + 1, count) = w.norm();
      closed = w.norm() <= 1e-15 * whole;
      basis_.row(++count) = w.stableNormalized();
    }
    // Within a space, M = W (I + γW)⁻¹.
    const auto step_in = [&](Index n) {
      const Matrix W = H.topLeftCorner(n, n);
      const Matrix M =
          solver::solve(Matrix::Identity(n, n) + shift_ * W, W) / static_cast<double>(parts_);
      tolerance_ = std::min(krylov_tolerance + 1e-14 * M.norm(), stiff_tolerance);
      return exponential(M);
    };
    step_ = step_in(count);
    rough_step_ = count < krylov_size ? step_ : step_in(krylov_check);
    return size;
  }

  Sparse M_;
  double longest_shift_;
  double shift_ = 0;
  /// The steps that a sample is cut into.
  Index parts_ = 1;
  double work_ = 0;
  double tolerance_ = 0;
  Eigen::SparseLU<Sparse> solver_;
  Rows basis_;
  Matrix step_;
  Matrix rough_step_;
};

}  // namespace

// With the inputs as more states that stay as they are, a row also holds the step responses.
void follow_flow(const Plant::Part& part, const Matrix& C, Index length, const RowVisitor& visit) {
  constexpr Index block = 64;
  const Index states = part.states();
  const Index inputs = part.B.cols();
  const Vector sizes = part.B.colwise().norm().cwiseMax(1e-300);
  std::vector<Eigen::Triplet<double>> entries = part.sparse->entries;
  Sparse M(states + inputs, states + inputs);
  M.setFromTriplets(entries.begin(), entries.end());
  const double turn = fastest_turn(M);
  for (int i = 0; i < inputs; ++i) {
    for (int k = 0; k < states; ++k) {
      if (part.B(k, i) != 0) entries.emplace_back(k, states + i, part.B(k, i) / sizes[i]);
    }
  }
  M.setFromTriplets(entries.begin(), entries.end());
  Flow flow(M.transpose(), turn);
  for (Index o = 0; o < C.rows(); ++o) {
    Vector state = Vector::Zero(states + inputs);
    state.head(states) = C.row(o);
    bool wanted = true;
    for (Index time = 0; wanted && time < length && !state.isZero(0);) {
      const Rows samples = flow.next(state, time, length - time);
      const Multiplier expand(flow.basis());
      for (Index first = 0; wanted && first < samples.rows(); first += block) {
        const Index count = std::min(block, samples.rows() - first);
        Rows rows(count + 1, state.size());
        rows << state.transpose(), expand(samples.middleRows(first, count));
        const Rows pulses =
            (rows.bottomRightCorner(count, inputs) - rows.topRightCorner(count, inputs)) *
            sizes.asDiagonal();
        state = rows.bottomRows<1>();
        wanted = visit(o, time + first, rows.topLeftCorner(count, states), pulses);
      }
      time += samples.rows();
      // Only the changes of the step responses count.
      state.tail(inputs).setZero();
    }
  }
}

}  // namespace ltlpc::compiler
