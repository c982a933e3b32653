#include <algorithm>
#include <cmath>
#include <set>

#include "identify/checks/checks.hpp"
#include "identify/kernels.hpp"

namespace ltlpc::runtime {
namespace {

using enum Status;

using Loop = compiler::RecordSettings::Loop;

/// So many rows settle any share that matters.
constexpr Index most_rows = 1 << 15;
constexpr Index most_own_lags = 20;
constexpr Index residual_lags = 6;
/// An input whose unforeseen moves are this much the disturbances' work has none of its own, and so
/// cannot show the plant apart from the controller.
constexpr double nothing_of_its_own = 0.98;

/// What predicts an input's next value: its own past, then the past of an output's residuals, which
/// in open loop it knows nothing of, and then the residual in the same row.
struct Prediction {
  Residuals::Share own;
  Residuals::Share earlier;
  Residuals::Share same_row;
  /// Of its own past.
  Vector errors;
};

/// A row for each value of the input, which is last, with those three groups before it.
Rows lagged(const Dataset& data, Index input, std::span<const Stretch> stretches,
            std::span<const Vector> residuals, Index own_lags) {
  Index count = 0;
  for (const Vector& own : residuals) count += std::max<Index>(0, own.size() - own_lags);
  Rows rows = Rows::Zero(count, padded(own_lags + residual_lags + 3));
  count = 0;
  for (std::size_t s = 0; s < residuals.size(); ++s) {
    const Vector left = residuals[s].array().isNaN().select(0, residuals[s]);
    Vector values(left.size());
    read_input(data, data.segments[stretches[s].segment], input, stretches[s].from,
               data.inputs[input].mean, values);
    for (Index t = own_lags; t < left.size(); ++t, ++count) {
      rows(count, 0) = 1;
      std::copy_n(&values[t - own_lags], own_lags, &rows(count, 1));
      std::copy_n(&left[t - residual_lags], residual_lags + 1, &rows(count, 1 + own_lags));
      rows(count, own_lags + residual_lags + 2) = values[t];
    }
  }
  return rows;
}

Prediction predict(const Rows& rows, Index own_lags) {
  const Index first = 1 + own_lags;
  const Index last = first + residual_lags + 1;
  auto freedom = static_cast<double>((rows.col(0).array() != 0).count());
  if (freedom < 2 * static_cast<double>(last)) return {};
  Rows gram = Rows::Zero(rows.cols(), rows.cols());
  add_gram(rows, rows.rows(), last + 1, gram);
  gram.conservativeResize(last + 1, Eigen::NoChange);
  take_share(gram, 0, 1, freedom);
  Prediction result{take_share(gram, 1, first, freedom)};
  result.errors = rows.col(last) - rows.leftCols(first) * back_substitute(gram, 0, first);
  result.earlier = take_share(gram, first, last - 1, freedom);
  result.same_row = take_share(gram, last - 1, last, freedom);
  return result;
}

/// The same without the input's largest moves. Those of a setpoint would drown the controller's
/// answers to noise.
Prediction predict_small_moves(Rows rows, Index own_lags, const Vector& errors) {
  if (errors.size() == 0) return {};
  Vector sizes = errors.cwiseAbs();
  const auto median = sizes.begin() + sizes.size() / 2;
  std::nth_element(sizes.begin(), median, sizes.end());
  rows.array().colwise() *= (errors.array().abs() <= 5 * *median).cast<double>();
  return predict(rows, own_lags);
}

/// A controller that acts within the row, read backwards, is a plant with feed-through and little
/// noise. The signs are that feed-through carries most of what is new in the output, and that the
/// input wanders as a disturbance does, or is just the output scaled.
bool mirrors_output(const Account& account, Index input, const Residuals::Share& own) {
  const Dataset& data = *account.data;
  const double direct = account.feedthrough[input];
  // A signal generator's sine waves have nothing new in them.
  if (own.after <= 1e-9 * own.before || !restless(data, input)) return false;
  if (direct * direct * own.after / own.freedom < account.noise().variance) return false;
  const double output = data.outputs[account.output].deviation;
  const bool scaled = std::abs(direct) * data.inputs[input].deviation > 0.95 * output &&
                      std::sqrt(account.variance) < 1e-3 * output;
  return scaled || judge(Cause::inverse, account.output, own, 0).status != ok;
}

Feedback feedback_to(const Account& account, Index input, const Rows& rows, Index own_lags) {
  const Loop loop = account.data->spec->records.loop;
  const double least = 1e-6 * std::pow(account.data->inputs[input].deviation, 2);
  const auto judged = [&](const Residuals::Share& share) {
    return judge(Cause::feedback, account.output, share, least);
  };
  const Prediction all = predict(rows, own_lags);
  const Finding earlier = std::ranges::max(
      {judged(all.earlier), judged(predict_small_moves(rows, own_lags, all.errors).earlier)}, {},
      [](const Finding& finding) { return std::pair(finding.status, finding.size); });
  Feedback result{earlier.status != ok || loop == Loop::closed,
                  {Cause::feedback, ok, account.output, input, earlier.size}};
  Finding& finding = result.finding;
  if (loop != Loop::open && mirrors_output(account, input, all.own)) {
    finding = {Cause::inverse, misfit, account.output, input};
    return result;
  }
  const Finding together =
      judged({all.earlier.before, all.same_row.after, residual_lags + 1, all.same_row.freedom});
  const bool helpless =
      result.reacts && together.status != ok && together.size > nothing_of_its_own;
  // Prediction errors are the right measure in a loop, as long as the plant takes a row to act.
  if (helpless ||
      (loop != Loop::open && earlier.status == misfit && account.feedthrough[input] != 0)) {
    finding.status = misfit;
    finding.size = std::max(finding.size, together.size);
  } else if (result.reacts && loop != Loop::closed) {
    finding.status = warning;
  }
  return result;
}

}  // namespace

bool restless(const Dataset& data, Index input) {
  constexpr std::size_t many = 8;
  std::set<double> levels;
  Index moves = 0;
  for (const Segment& segment : data.segments) {
    const auto values = segment.record->inputs.col(input);
    for (Index t = segment.first + 1; t < segment.end; ++t) {
      moves += values[t] != values[t - 1] ? 1 : 0;
      if (levels.size() < many) levels.insert(values[t]);
    }
  }
  return levels.size() == many && 2 * moves > data.inputs[input].count;
}

std::vector<Feedback> feedback_of(const Account& account) {
  const Dataset& data = *account.data;
  const std::vector<Stretch> stretches = liveliest(data, most_rows);
  std::vector<Vector> residuals;
  for (const Stretch& stretch : stretches) residuals.push_back(account.residuals(stretch));
  const Index own_lags = std::clamp<Index>(data.longest_segment / 10, residual_lags, most_own_lags);
  std::vector<Feedback> result;
  for (Index i = 0; i < std::ssize(data.inputs); ++i) {
    result.push_back(
        feedback_to(account, i, lagged(data, i, stretches, residuals, own_lags), own_lags));
  }
  return result;
}

}  // namespace ltlpc::runtime
