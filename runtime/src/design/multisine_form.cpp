#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "design/form.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {
namespace {

/// Coefficients have a row for each cosine and sine, and a column for each spoke of the limits, so
/// the input stays in their affine hull. Their size does not matter: the sum is scaled to fit.
class MultisineForm final : public Form {
 public:
  MultisineForm(const InputLimits& limits, Index rows, const Multisine& multisine)
      : limits_(limits),
        fundamental_(multisine.fundamental),
        harmonics_(usable_harmonics(multisine, limits.hold())),
        rows_(rows),
        gauge_(limits.gauge()) {}

  [[nodiscard]] Point random(std::uint64_t seed) const {
    const Matrix phases = 2 * std::numbers::pi *
                          solver::Sobol(harmonics_ * limits_.spokes().rows(), seed)
                              .uniforms(0, 1)
                              .reshaped(harmonics_, limits_.spokes().rows());
    Rows coefficients = Rows::Zero(2 * harmonics_, phases.cols());
    coefficients << phases.array().cos(), phases.array().sin();
    // Opposite spokes would add up to amplitudes of any size.
    for (const auto& [first, count] : limits_.groups())
      coefficients.col(first + count - 1).setZero();
    return {coefficients};
  }

  [[nodiscard]] std::vector<Point> starts(Objective& objective, std::size_t count,
                                          std::uint64_t seed) const override {
    std::vector<std::pair<double, Point>> ranked;
    for (Index k = 0; k < harmonics_; ++k) {
      Point point = random(solver::subseed(seed, k));
      for (const Index row : {k, k + harmonics_}) point.coefficients.row(row) *= 10;
      ranked.emplace_back(objective(inputs(point, rows_)), std::move(point));
    }
    std::ranges::stable_sort(ranked, {}, &std::pair<double, Point>::first);
    std::vector<Point> points;
    for (std::size_t k = 0; k < count; ++k) {
      points.push_back(k % 2 == 0 && k / 2 < ranked.size()
                           ? ranked[k / 2].second
                           : random(solver::subseed(seed, harmonics_ + k)));
    }
    return points;
  }

  [[nodiscard]] Point improved(Objective& objective, Point point,
                               Index evaluations) const override {
    const Rows waves = waves_at(0, rows_);
    // The peak is approached through the 16-, 128- and 1024-norms, which are smooth.
    for (const int squarings : {4, 7, 10}) {
      const auto function = [&](const Rows& coefficients, Rows& gradient) {
        const Rows swing = waves * (coefficients * limits_.spokes());
        Rows slope;
        const double mean = std::pow(rows_, -std::ldexp(1, -squarings));
        const double peak =
            mean * soft_peak(swing.lazyProduct(gauge_.transpose()), squarings, slope);
        Rows by_row;
        const double value =
            objective((swing / peak).rowwise() + limits_.centre().transpose(), &by_row);
        by_row = through_scaling(by_row, swing, peak, mean * slope.lazyProduct(gauge_));
        gradient = (waves.transpose() * by_row) * limits_.spokes().transpose();
        return value;
      };
      point.coefficients.normalize();
      const double stride = 0.2 / std::sqrt(static_cast<double>(point.coefficients.size()));
      point.coefficients = descend({function, {}, stride}, point.coefficients, evaluations / 3);
    }
    return point;
  }

  [[nodiscard]] Rows inputs(const Point& point, Index rows) const override {
    constexpr Index block = 1024;
    const Matrix amplitudes = point.coefficients * limits_.spokes();
    Rows swing(rows, limits_.inputs());
    double peak = 1e-300;
    for (Index t = 0; t < rows; t += block) {
      auto part = swing.middleRows(t, std::min(block, rows - t));
      part = waves_at(t, part.rows()) * amplitudes;
      // A product may round equal rows differently.
      for (Index k = t; k < t + part.rows(); ++k) swing.row(k) = swing.row(k - k % limits_.hold());
      peak = std::max(peak, (part * gauge_.transpose()).maxCoeff());
    }
    return (swing / peak).rowwise() + limits_.centre().transpose();
  }

 private:
  [[nodiscard]] Rows waves_at(Index from, Index rows) const {
    Rows waves(rows, 2 * harmonics_);
    for (Index t = from; t < from + rows; ++t) {
      const double turn = std::fmod(t - t % limits_.hold(), fundamental_) / fundamental_;
      const std::complex<double> first = std::polar(1.0, 2 * std::numbers::pi * turn);
      std::complex<double> wave = first;
      for (Index k = 0; k < harmonics_; ++k, wave *= first) {
        waves(t - from, k) = wave.real();
        waves(t - from, harmonics_ + k) = wave.imag();
      }
    }
    return waves;
  }

  const InputLimits& limits_;
  double fundamental_;
  Index harmonics_;
  Index rows_;
  Rows gauge_;
};

}  // namespace

Index usable_harmonics(const Multisine& multisine, Index hold) {
  return static_cast<Index>(std::min(static_cast<double>(multisine.harmonics),
                                     multisine.fundamental / 2 / static_cast<double>(hold)));
}

std::unique_ptr<Form> multisine_form(const InputLimits& limits, Index rows,
                                     const Multisine& multisine) {
  return std::make_unique<MultisineForm>(limits, rows, multisine);
}

Rows random_multisine(const InputLimits& limits, Index rows, const Multisine& multisine,
                      std::uint64_t seed) {
  const MultisineForm form(limits, rows, multisine);
  return form.inputs(form.random(seed), rows);
}

}  // namespace ltlpc::runtime
