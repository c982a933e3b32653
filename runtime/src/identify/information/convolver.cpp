#include "identify/information/convolver.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ltlpc::runtime {
namespace {

/// The least of 2^k, 3·2^k and 5·2^k that is long enough, and divisible by 4.
Index transform_size(Index least) {
  const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(least)));
  if (power <= 32) return 32;
  for (const Index eighths : {5, 6}) {
    if (power / 8 * eighths >= least) return power / 8 * eighths;
  }
  return power;
}

}  // namespace

Convolver::Convolver(const Matrix& kernel, Index inputs, Index rows)
    : lags_(kernel.rows() / inputs),
      signal_(transform_size(rows + lags_ - 1)),
      inputs_(signal_.size() / 2 + 1, inputs),
      output_(inputs_.rows()) {
  fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  fft_.SetFlag(Eigen::FFT<double>::Unscaled);
  for (Index k = 0; k < kernel.cols(); ++k) {
    for (Index i = 0; i < inputs; ++i) {
      signal_.setZero();
      signal_.head(lags_) =
          kernel(Eigen::seqN(i, lags_, inputs), k) / static_cast<double>(signal_.size());
      forward(inputs_.col(i));
    }
    spectra_.push_back(inputs_);
  }
}

void Convolver::forward(Eigen::Ref<Eigen::VectorXcd> spectrum) {
  fft_.fwd(spectrum.data(), signal_.data(), signal_.size());
}

void Convolver::backward(const Eigen::Ref<const Eigen::VectorXcd>& spectrum) {
  fft_.inv(signal_.data(), spectrum.data(), signal_.size());
}

void Convolver::apply(const Rows& v, Index from, Index count, Rows& out) {
  // The transform is circular, so earlier times go at its end.
  const Index earlier = std::min(from, lags_ - 1);
  for (Index i = 0; i < v.cols(); ++i) {
    signal_.setZero();
    signal_.head(count) = v.col(i).segment(from, count);
    signal_.tail(earlier) = v.col(i).segment(from - earlier, earlier);
    forward(inputs_.col(i));
  }
  for (Index k = 0; k < std::ssize(spectra_); ++k) {
    output_.setZero();
    for (Index i = 0; i < v.cols(); ++i) output_ += spectra_[k].col(i).cwiseProduct(inputs_.col(i));
    backward(output_);
    out.col(k).head(count) = signal_.head(count);
  }
}

Rows Convolver::adjoint(const Rows& weights, Index from, Index count) {
  inputs_.setZero();
  for (Index k = 0; k < std::ssize(spectra_); ++k) {
    signal_.setZero();
    signal_.segment(from, count) = weights.col(k).head(count);
    forward(output_);
    for (Index i = 0; i < inputs_.cols(); ++i) {
      inputs_.col(i) += spectra_[k].col(i).conjugate().cwiseProduct(output_);
    }
  }
  Rows gradient(from + count, inputs_.cols());
  for (Index i = 0; i < inputs_.cols(); ++i) {
    backward(inputs_.col(i));
    gradient.col(i) = signal_.head(from + count);
  }
  return gradient;
}

double Convolver::cost() const {
  const auto size = static_cast<double>(signal_.size());
  const auto columns = static_cast<double>(spectra_.size());
  const auto inputs = static_cast<double>(inputs_.cols());
  return size * (2 * std::log2(size) * (columns + inputs) + 2 * columns * inputs);
}

}  // namespace ltlpc::runtime
