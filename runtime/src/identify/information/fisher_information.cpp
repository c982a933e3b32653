#include "identify/information/fisher_information.hpp"

#include <algorithm>
#include <cmath>

#include "identify/declared/regressors.hpp"
#include "identify/information/cholesky.hpp"
#include "identify/kernels.hpp"
#include "identify/whitener.hpp"
#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index longest_gain_lag = 20'000;
constexpr Index streamed_rows = 8192;
/// Under a learned model, each record may have a level of its own, and the start of a slow tail. A
/// constant input cannot be told from those. These are their sizes, as shares of the swing.
constexpr double unseen_level = 0.05;
constexpr double unseen_start = 0.4;

/// What one output's measurements hold besides the response to the input.
struct Disturbance {
  NoiseModel noise;
  /// Rows before this one are not used.
  Index first = 0;
  /// From that row on, the free responses of an unknown start, with weights of deviation 1.
  Rows starts;
};

Rows free_responses(const Dataset& data, const Structure& structure, const Vector& deviations) {
  const Segment& segment = data.segments.front();
  std::vector<double> values;
  if (segment.at_rest) return Rows(0, 0);
  Regressors(data, structure, 0).run({0, segment.first, segment.end}, [&](const auto& block) {
    if (!block.starting) return;
    const Rows scaled =
        block.rows.block(0, structure.weights() + 1, block.count, deviations.size()) *
        deviations.asDiagonal();
    values.insert(values.end(), scaled.data(), scaled.data() + scaled.size());
  });
  return Rows::Map(values.data(), std::ssize(values) / deviations.size(), deviations.size());
}

/// For a sample, whose mean plant has this impulse response. An unknown start is what inputs leave
/// that were held over ever longer stretches before it.
Disturbance sampled_disturbance(const Dataset& data, const Posterior& posterior,
                                const Rows& impulses, Index output) {
  Rows steps = impulses * data.input_scale.asDiagonal();
  const double swing = steps.cwiseAbs().sum();
  const NoiseModel noise = posterior.noise.empty()
                               ? NoiseModel{{}, std::max(steps.squaredNorm(), 1e-200)}
                               : posterior.noise[output];
  for (Index t = 1; t < steps.rows(); ++t) steps.row(t) += steps.row(t - 1);
  const Index rows = std::min(data.longest_segment, streamed_rows);
  const Eigen::ArrayXd times = Eigen::ArrayXd::LinSpaced(rows, 0, static_cast<double>(rows - 1));
  const auto later = [&](Index lag) -> Rows {
    return steps((times.cast<Index>() + lag).min(steps.rows() - 1), Eigen::indexing::all);
  };
  Rows starts(rows, 0);
  const auto add = [&](const Matrix& columns) {
    starts.conservativeResize(Eigen::NoChange, starts.cols() + columns.cols());
    starts.rightCols(columns.cols()) = columns;
  };
  for (Index lag = 0; !data.from_rest && lag < steps.rows(); lag = 4 * lag + 1)
    add(later(4 * lag + 1) - later(lag));
  if (posterior.is_learned()) {
    add(Vector::Constant(rows, unseen_level * swing));
    for (const double rate : {1, 4, 16}) {
      if (data.from_rest) break;
      add(unseen_start * swing * (-rate * times / static_cast<double>(rows)).exp());
    }
  }
  if (starts.cols() == 0) return {noise};
  // Most of these are next to nothing, or alike.
  const Matrix axes = principal_rows(starts.transpose() * starts, 1e-2 * noise.variance);
  return {noise, 0, starts * axes.rowwise().normalized().transpose()};
}

/// As inference would see it in `data`.
Disturbance declared_disturbance(const Dataset& data, const Posterior& posterior, std::size_t block,
                                 Index place, Index output) {
  const solver::Gaussian& law = posterior.blocks[block].components.front().parameters;
  const Member& member = posterior.blocks[block].members.front();
  const compiler::Model model = member.declared()->for_output(place);
  const Structure structure(model, data);
  const Vector powers = law.mean.cwiseAbs2() + law.factor.rowwise().squaredNorm();
  const double signal =
      powers.segment(place * model.parameters(), model.states()).dot(structure.scale.cwiseAbs2());
  NoiseModel noise{{}, signal > 0 ? signal : 1};
  if (!posterior.noise.empty()) noise = posterior.noise[output];
  noise.variance = std::max({noise.variance, 1e-14 * signal, 1e-200});
  const Vector deviations =
      std::sqrt(signal + noise.variance) * structure.start_deviations(data.spec->prior ? 1 : 0.8);
  return {noise, data.segments.front().first, free_responses(data, structure, deviations)};
}

/// Without the last lags, where every column has died away.
Matrix trimmed(const Matrix& kernel, Index inputs, Index most_lags) {
  Index lags = std::min(kernel.rows() / inputs, most_lags);
  const auto at = [&](Index lag) { return kernel.middleRows(lag * inputs, inputs).array().abs(); };
  Eigen::ArrayXXd whole = Eigen::ArrayXXd::Zero(inputs, kernel.cols());
  for (Index lag = 0; lag < lags; ++lag) whole += at(lag);
  for (Eigen::ArrayXXd tail = at(lags - 1); lags > 1 && (tail <= 1e-7 * whole).all();) {
    tail += at(--lags - 1);
  }
  return kernel.topRows(lags * inputs);
}

Rows prediction_errors(const Vector& ar, const Rows& rows, Index count) {
  Rows wide = Rows::Zero(count, padded(rows.cols()));
  wide.topLeftCorner(rows.rows(), rows.cols()) = rows;
  if (wide.size() > 0) Whitener(Colour::of_ar(ar), wide.cols()).run(wide, count, 0);
  return wide.leftCols(rows.cols());
}

Rows tiled(const Rows& piece, Index rows) {
  return piece.replicate((rows - 1) / piece.rows() + 1, 1).bottomRows(rows);
}

}  // namespace

/// One output. With Φ its whitened regressors and Z the whitened free responses,
/// J = ΦᵀΦ - ΦᵀZ(I + ZᵀZ)⁻¹ZᵀΦ = ΦᵀΦ - (QᵀΦ)ᵀ(QᵀΦ).
class FisherInformation::OutputTerm {
 public:
  /// `response` holds the impulse response and then the offset, in units of the noise's deviation.
  /// With `steady`, the plant starts about the steady state under the mean input.
  OutputTerm(std::size_t block, const Matrix& response, const Disturbance& disturbance,
             const Rows& typical, Index piece, bool steady)
      : block_(block),
        size_(response.cols()),
        first_(disturbance.first),
        measured_(typical.rows() - first_),
        steady_(steady),
        offset_(response.bottomRows<1>()),
        gain_(Matrix::Zero(typical.cols(), size_)),
        convolver_(trimmed(response.topRows(response.rows() - 1), typical.cols(), typical.rows()),
                   typical.cols(), piece),
        ar_(disturbance.noise.ar),
        whitener_(Colour::of_ar(ar_), padded(size_)),
        rows_(Rows::Zero(piece, padded(size_))) {
    for (Index row = 0; row + 1 < response.rows(); ++row) {
      gain_.row(row % typical.cols()) += response.row(row);
    }
    const Index head = std::min(ar_.size(), measured_);
    head_ = prediction_errors(ar_, Rows::Identity(head, head), head);
    const Rows& starts = disturbance.starts;
    if (starts.size() == 0) return;
    const Matrix Z = prediction_errors(ar_, starts, std::min(starts.rows() + head, measured_)) /
                     std::sqrt(disturbance.noise.variance);
    starts_ = Z * Cholesky(Z.transpose() * Z).inverse();
  }

  [[nodiscard]] std::size_t block() const { return block_; }

  [[nodiscard]] Matrix information(Rows v) {
    Eigen::RowVectorXd level = offset_;
    if (steady_) {
      const Eigen::RowVectorXd mean = v.colwise().mean();
      v.rowwise() -= mean;
      level += mean * gain_;
    }
    Rows gram = Rows::Zero(rows_.cols(), rows_.cols());
    explained_.setZero(starts_.cols(), size_);
    whitener_.restart();
    for (Index done = 0; done < measured_; done += rows_.rows()) {
      const Index count = std::min(rows_.rows(), measured_ - done);
      convolver_.apply(v, first_ + done, count, rows_);
      rows_.topLeftCorner(count, size_).rowwise() += level;
      if (ar_.size() > 0) whitener_.run(rows_, count, 0);
      add_gram(rows_, count, size_, gram);
      if (const Index early = std::min(starts_.rows() - done, count); early > 0) {
        explained_.noalias() +=
            starts_.middleRows(done, early).transpose() * rows_.topLeftCorner(early, size_);
      }
    }
    Matrix result = gram.topLeftCorner(size_, size_).selfadjointView<Eigen::Upper>();
    result.noalias() -= explained_.transpose() * explained_;
    return result;
  }

  [[nodiscard]] Rows gradient(const Matrix& slope) {
    auto regressors = rows_.topLeftCorner(measured_, size_);
    if (starts_.size() > 0) regressors.topRows(starts_.rows()).noalias() -= starts_ * explained_;
    const Rows weights = through_whitener(regressors * (2 * slope));
    Rows result = convolver_.adjoint(weights, first_, measured_);
    if (steady_) {
      const Vector total = weights.colwise().sum();
      const Eigen::RowVectorXd of_mean = (gain_ * total).transpose() - result.colwise().sum();
      result.rowwise() += of_mean / static_cast<double>(result.rows());
    }
    return result;
  }

  [[nodiscard]] double cost() const {
    return 2 * convolver_.cost() +
           static_cast<double>(size_) *
               static_cast<double>(measured_ * (size_ + ar_.size()) + 2 * starts_.size());
  }

 private:
  /// The whitener's adjoint: a matrix on the first rows, and the prediction error after them.
  [[nodiscard]] Rows through_whitener(Rows weights) const {
    const Index head = head_.rows();
    if (head == 0) return weights;
    const Index later = measured_ - head;
    Rows result = weights;
    result.topRows(head) = head_.transpose() * weights.topRows(head);
    for (Index k = 1; k <= head && later > 0; ++k) {
      result.middleRows(head - k, later) -= ar_[k - 1] * weights.bottomRows(later);
    }
    return result;
  }

  std::size_t block_;
  Index size_;
  Index first_;
  Index measured_;
  bool steady_;
  Eigen::RowVectorXd offset_;
  /// The impulse response's sum, one row an input.
  Matrix gain_;
  Convolver convolver_;
  Vector ar_;
  Whitener whitener_;
  Matrix head_;
  /// Q, Φ and QᵀΦ.
  Matrix starts_;
  Rows rows_;
  Matrix explained_;
};

FisherInformation::FisherInformation(const compiler::Specification& spec,
                                     const WhitenedPosterior& whitened, const Rows& typical,
                                     bool differentiable, const Feed& feed)
    : rest_(spec.seen().rest()) {
  const Index rows = typical.rows();
  const Index inputs = std::ssize(spec.inputs);
  if (feed.kernel.size() > 0) {
    feed_.emplace(trimmed(feed.kernel, rest_.size(), rows), rest_.size(), rows);
    settled_ = feed.rest - spec.rest();
    lowest_ = -highest_.setConstant(inputs, HUGE_VAL);
    for (const Index i : spec.loop->controlled) {
      lowest_[i] = spec.inputs[i].lower - spec.inputs[i].rest;
      highest_[i] = spec.inputs[i].upper - spec.inputs[i].rest;
    }
  }
  Rows applied = moves(typical);
  // Inference takes the size of each input from its record.
  if (feed.disturbances.size() > 0) applied += fed(tiled(feed.disturbances, rows));
  const Record blank{applied.rowwise() + spec.rest().transpose(),
                     Rows::Zero(rows, std::ssize(spec.outputs))};
  const Dataset data = make_dataset(spec, {&blank, 1}, spec.model ? spec.model->delay : 0);
  Index output = 0;
  for (std::size_t b = 0; b < whitened.blocks().size(); ++b) {
    const WhitenedPosterior::Block& block = whitened.blocks()[b];
    const Index outputs = whitened.posterior().blocks[b].members.front().outputs();
    base_.emplace_back(Matrix::Zero(block.size, block.size));
    output += outputs;
    if (block.size == 0 || data.segments.empty()) continue;
    const bool steady = block.settling && !spec.records.start_at_rest && !whitened.is_sample();
    const Index length =
        std::min(block.settling.value_or(rows), steady ? std::max(rows, longest_gain_lag) : rows);
    const compiler::ResponseLayout layout{inputs, outputs, 0, length};
    const auto [response, mean] = whitened.response(b, layout);
    const Index piece = differentiable ? rows : std::min(rows, std::max(streamed_rows, length));
    for (Index place = 0; place < outputs; ++place) {
      const Index first = place * layout.per_output();
      const Index own = output - outputs + place;
      const Disturbance disturbance =
          whitened.is_sample() ? sampled_disturbance(data, whitened.posterior(),
                                                     Rows::Map(&mean[first], length, inputs), own)
                               : declared_disturbance(data, whitened.posterior(), b, place, own);
      terms_.emplace_back(
          b,
          response.middleRows(first, layout.per_output()) / std::sqrt(disturbance.noise.variance),
          disturbance, applied, piece, steady);
    }
  }
  if (feed.disturbances.size() == 0) return;
  // Nobody knows when they will move, so nothing can be gained by moving in step with them.
  const Rows weather =
      fed(tiled(feed.disturbances.rowwise() - feed.disturbances.colwise().mean(), rows));
  for (const double sign : {1, 0, -1}) add_information(sign * weather, sign == 0 ? -1 : 0.5, base_);
}

FisherInformation::FisherInformation(const FisherInformation& other) = default;
FisherInformation::~FisherInformation() = default;

Rows FisherInformation::fed(const Rows& free) {
  if (!feed_) return free;
  Rows result(free.rows(), settled_.size());
  feed_->apply(free, 0, free.rows(), result);
  return result;
}

// Limits cut the linear loop's inputs. That leaves out how the loop answers the cut.
Rows FisherInformation::moves(const Rows& inputs) {
  Rows linear = fed(inputs.rowwise() - rest_.transpose());
  if (!feed_) return linear;
  linear.rowwise() += settled_;
  Rows limited = linear.cwiseMax(lowest_.replicate(linear.rows(), 1))
                     .cwiseMin(highest_.replicate(linear.rows(), 1));
  unlimited_ = limited.cwiseEqual(linear).cast<double>();
  return limited;
}

BlockMatrix FisherInformation::information(const Rows& inputs) {
  BlockMatrix sum = base_;
  add_information(moves(inputs), 1, sum);
  return sum;
}

void FisherInformation::add_information(const Rows& moves, double factor, BlockMatrix& sum) {
  for (OutputTerm& term : terms_) {
    sum[term.block()] += factor * term.information(moves);
    if (!(sum[term.block()].array().abs() < 1e150).all()) {
      throw solver::LimitError(
          "the experiment's signals overflow; use a shorter experiment or smaller numbers");
    }
  }
}

Rows FisherInformation::gradient(const BlockMatrix& slopes) {
  Rows sum;
  for (OutputTerm& term : terms_) {
    Rows part = term.gradient(slopes[term.block()]);
    sum = sum.size() == 0 ? std::move(part) : Rows(sum + part);
  }
  return feed_ ? feed_->adjoint(sum.cwiseProduct(unlimited_), 0, sum.rows()) : sum;
}

double FisherInformation::cost() const {
  double sum = feed_ && !terms_.empty() ? 2 * feed_->cost() : 0;
  for (const OutputTerm& term : terms_) sum += term.cost();
  return sum;
}

}  // namespace ltlpc::runtime
