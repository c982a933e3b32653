#pragma once

#include <algorithm>
#include <cmath>

#include "identify/account.hpp"

namespace ltlpc::runtime {

/// The colour that an account's residuals support.
[[nodiscard]] Colour residual_colour(const Account& account);

[[nodiscard]] bool alike(const Colour& a, const Colour& b);

/// Rows of colours that lead away from this one, with more and with less power at low frequencies.
/// The plant's gain is most sensitive to that power, and residuals understate it, since the fit has
/// taken some.
[[nodiscard]] std::vector<std::vector<Colour>> colour_ladders(const Dataset& data, Index output,
                                                              const Colour& middle);

/// The colours of an output's noise that carry weight, the heaviest first. weigh(colour) fits a
/// model under one; what it returns has that colour(), a `log_weight` and an account().
template <class Weigh>
[[nodiscard]] auto search_colours(const Dataset& data, Index output, const Weigh& weigh) {
  // Colours this far below the best in log weight are not pursued.
  constexpr double unlikely = 3;
  constexpr int most_rounds = 8;
  using Tried = decltype(weigh(Colour{}));
  if (data.spec->noise) return std::vector<Tried>{weigh(Colour{})};
  // Estimates the colour from the best plant's residuals, and the plant under that colour, in turn.
  const auto settle = [&](const Colour& first) {
    Tried best = weigh(first);
    for (int round = 0; round < most_rounds; ++round) {
      const Colour colour = residual_colour(best.account());
      if (colour.is_white() && best.colour().is_white()) break;
      Tried next = weigh(colour);
      if (next.log_weight < best.log_weight + 0.5) break;
      best = std::move(next);
    }
    return best;
  };
  // The plant and the noise can each explain slow changes, so the search starts once with each.
  const Colour slow{.partial = Vector::Constant(1, 0.99),
                    .log_prior = -std::log(data.outputs[output].count) / 2};
  std::vector<Tried> all{settle({}), settle(slow)};
  const auto sort = [&] { std::ranges::stable_sort(all, std::greater{}, &Tried::log_weight); };
  sort();
  if (alike(all[0].colour(), all[1].colour())) all.pop_back();
  for (const std::vector<Colour>& ladder : colour_ladders(data, output, all[0].colour())) {
    for (const Colour& colour : ladder) {
      Tried next = weigh(colour);
      if (next.log_weight < all[0].log_weight - unlikely) break;
      all.push_back(std::move(next));
    }
  }
  sort();
  return all;
}

}  // namespace ltlpc::runtime
