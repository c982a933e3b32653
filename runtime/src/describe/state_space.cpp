// A plant of the posterior is written as one realisation, and then cut by balanced truncation.
#include <algorithm>
#include <cmath>

#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/runtime/description.hpp"
#include "ltlpc/runtime/summary.hpp"
#include "ltlpc/solver/orthogonal.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::Plant;

/// A dead time has a state for each sample up to this many. A longer one is shared among as many
/// all-pass lags.
constexpr Index most_delays = 150;
/// A larger realisation is left as it is.
constexpr Index most_balanced = 600;
constexpr Index candidates = 64;
constexpr Index longest_compared = 1 << 17;
constexpr Index compared_times = 400;
/// As shares of a path's peak: the room beside the band; and that before the response has risen to
/// a tenth, where the band has no width.
constexpr double band_room = 1e-4;
constexpr double toe_room = 5e-3;

/// The posterior's step responses for some outputs, at evenly spaced times.
class Band {
 public:
  Band(const Identified& plant, Index first_output, const Plant& usual, Index length)
      : layout_{.inputs = usual.inputs, .length = length, .steps = true},
        stride_(1 + length / compared_times),
        peaks_(usual.offset.size(), usual.inputs) {
    for (Index o = 0; o < peaks_.rows(); ++o) {
      for (Index i = 0; i < peaks_.cols(); ++i) {
        const Rows& band =
            bands_.emplace_back(step_response(plant, first_output + o, i, length, stride_));
        peaks_(o, i) = band.col(1).cwiseAbs().maxCoeff();
      }
    }
  }

  /// Of the median, for each output and input.
  [[nodiscard]] const Matrix& peaks() const { return peaks_; }

  /// How far a plant leaves the band, in units of the room beside it.
  [[nodiscard]] double excess(const Plant& plant) const {
    const Vector response = plant.response(layout_);
    double most = 0;
    for (Index path = 0; path < peaks_.size(); ++path) {
      const Index o = path / peaks_.cols();
      const Index i = path % peaks_.cols();
      const double peak = std::max(peaks_(o, i), 1e-3 * peaks_.row(o).maxCoeff());
      bool risen = false;
      for (Index k = 0; k < bands_[path].rows(); ++k) {
        const auto band = bands_[path].row(k);
        const double value = response[layout_.step(o, k * stride_, i)];
        const double beyond = std::max(band[0] - value, value - band[2]);
        risen = risen || std::abs(band[1]) > peak / 10;
        if (beyond > 0) most = std::max(most, beyond / peak / (risen ? band_room : toe_room));
      }
    }
    return most;
  }

 private:
  compiler::ResponseLayout layout_;
  Index stride_;
  Matrix peaks_;
  std::vector<Rows> bands_;
};

/// The states of `second` follow those of `first`, and their outputs add.
Plant::Part beside(const Plant::Part& first, const Plant::Part& second) {
  const Index states = first.states() + second.states();
  Plant::Part sum{Matrix::Zero(states, states), Matrix(states, first.D.cols()),
                  Matrix(first.D.rows(), states), first.D + second.D};
  sum.A.topLeftCorner(first.states(), first.states()) = first.A;
  sum.A.bottomRightCorner(second.states(), second.states()) = second.A;
  sum.B.topRows(first.states()) = first.B;
  sum.B.bottomRows(second.states()) = second.B;
  sum.C.leftCols(first.states()) = first.C;
  sum.C.rightCols(second.states()) = second.C;
  return sum;
}

Plant::Part stateless(Index outputs, Index inputs) {
  return {Matrix(0, 0), Matrix(0, inputs), Matrix(outputs, 0), Matrix::Zero(outputs, inputs)};
}

/// Puts a chain of sections (a + 1/z) / (1 + a/z) before each input that the part reads.
Plant::Part without_delay(Plant::Part part) {
  const Index sections = std::min(part.delay, most_delays);
  const double each = static_cast<double>(part.delay) / static_cast<double>(sections);
  const double a = (1 - each) / (1 + each);
  for (Index i = 0; i < part.D.cols() && sections > 0; ++i) {
    if (part.B.col(i).isZero(0) && part.D.col(i).isZero(0)) continue;
    const Index own = part.states();
    part = beside(
        part, {Matrix::Zero(sections, sections), Matrix::Zero(sections, part.D.cols()),
               Matrix::Zero(part.D.rows(), sections), Matrix::Zero(part.D.rows(), part.D.cols())});
    // What a section passes on is `through` times the chain's states, and `direct` times v.
    Eigen::RowVectorXd through = Eigen::RowVectorXd::Zero(sections);
    double direct = 1;
    const double root = std::sqrt(1 - a * a);
    for (Index k = 0; k < sections; ++k) {
      part.A.row(own + k).tail(sections) = root * through;
      part.A(own + k, own + k) = -a;
      part.B(own + k, i) = root * direct;
      through *= a;
      through[k] = root;
      direct *= a;
    }
    part.A.topRightCorner(own, sections) = part.B.col(i).head(own) * through;
    part.C.rightCols(sections) = part.D.col(i) * through;
    part.B.col(i).head(own) *= direct;
    part.D.col(i) *= direct;
  }
  part.delay = 0;
  return part;
}

/// Σ A^k·B·Bᵀ·(Aᵀ)^k for a stable A, by doubling.
Matrix gramian(Matrix A, const Matrix& B) {
  Matrix sum = B * Matrix(B.transpose());
  for (int doubling = 0; doubling < 60 && A.norm() > 1e-9; ++doubling) {
    sum += Matrix(A * sum) * Matrix(A.transpose());
    A = A * A;
  }
  return sum;
}

/// The same plant with its states in falling order of their Hankel singular values, less those that
/// are lost in rounding. Each signal counts by its share in the paths' peaks.
Plant::Part balanced(const Plant::Part& part, const Matrix& peaks) {
  const auto inverse = [](const Vector& sizes) {
    return Vector((sizes.array() > 0).select(sizes.cwiseInverse(), 1));
  };
  const Vector per_output = inverse(peaks.rowwise().maxCoeff());
  const Vector per_input = inverse((per_output.asDiagonal() * peaks).colwise().maxCoeff());
  const solver::Spectrum reach(gramian(part.A, part.B * per_input.cwiseMin(1e3).asDiagonal()));
  const Matrix root = reach.vectors * reach.values.cwiseMax(0).cwiseSqrt().asDiagonal();
  const Matrix seen =
      gramian(part.A.transpose(), part.C.transpose() * per_output.asDiagonal()) * root;
  const solver::Spectrum hankel(Matrix(root.transpose()) * seen);
  const Index kept = (hankel.values.array() > 1e-14 * hankel.values.maxCoeff()).count();
  const Matrix axes = hankel.vectors.rightCols(kept).rowwise().reverse();
  const Eigen::ArrayXd values = hankel.values.tail(kept).reverse();
  const Matrix from = Matrix(root * axes) * values.pow(-0.25).matrix().asDiagonal();
  const Matrix to = values.pow(-0.75).matrix().asDiagonal() * Matrix(seen * axes).transpose();
  return {Matrix(to * part.A) * from, to * part.B, part.C * from, part.D};
}

Plant::Part leading_states(const Plant::Part& part, Index count) {
  return {part.A.topLeftCorner(count, count), part.B.topRows(count), part.C.leftCols(count),
          part.D};
}

/// One block of the posterior as a plant of one part with no delay.
Plant realised(const Identified& plant, const Identified::Block& block, Index first_output) {
  const auto candidate = [&](Index k) {
    const Identified::Component& component = block.components[k];
    return block.members[component.member].plant(component.parameters.mean);
  };
  const auto in_one_part = [](const Plant& parts) {
    Plant::Part sum = stateless(parts.offset.size(), parts.inputs);
    for (const Plant::Part& part : parts.parts) sum = beside(sum, without_delay(part));
    return Plant{parts.inputs, parts.offset, {std::move(sum)}};
  };
  Plant best = candidate(0);
  const std::optional<Index> length = best.settling(1e-3, longest_compared);
  if (!length) return in_one_part(best);

  const Band band(plant, first_output, best, *length + 1);
  double least = band.excess(best);
  for (Index k = 1; k < std::min(candidates, std::ssize(block.components)) && least > 1; ++k) {
    Plant other = candidate(k);
    if (!other.settling(1e-3, longest_compared)) continue;
    if (const double excess = band.excess(other); excess < least) {
      least = excess;
      best = std::move(other);
    }
  }
  Plant whole = in_one_part(best);
  const Index order = whole.parts[0].states();
  if (order == 0 || order > most_balanced) return whole;
  const double allowed = std::max(1.0, 1.001 * band.excess(whole));
  const Plant::Part sorted = balanced(whole.parts[0], band.peaks());
  for (Index kept = 1; kept <= std::min(sorted.states(), order - 1); kept += 1 + kept / 16) {
    Plant cut{whole.inputs, whole.offset, {leading_states(sorted, kept)}};
    if (cut.settling(1e-3, longest_compared) && band.excess(cut) <= allowed) return cut;
  }
  return whole;
}

}  // namespace

StateSpace state_space(const compiler::Specification& spec, const Identified& plant) {
  Plant whole{std::ssize(spec.inputs), Vector::Zero(std::ssize(spec.outputs))};
  Index first_output = 0;
  for (const Identified::Block& block : plant.blocks) {
    whole.add(realised(plant, block, first_output), 1, first_output);
    first_output += block.members.front().outputs();
  }
  Plant::Part sum = stateless(first_output, whole.inputs);
  for (const Plant::Part& part : whole.parts) sum = beside(sum, part);
  return {std::move(sum.A), std::move(sum.B), std::move(sum.C), std::move(sum.D), whole.offset};
}

}  // namespace ltlpc::runtime
