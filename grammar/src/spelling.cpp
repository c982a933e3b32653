#include "ltlpc/grammar/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "ltlpc/grammar/source.hpp"

namespace ltlpc::grammar {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string_view fallback) {
  constexpr std::size_t longest = 64;
  std::string answer(fallback);
  std::size_t best = (word.size() + 1) / 3 + 1;
  for (const std::string& candidate : candidates) {
    if (word.size() > longest || candidate.size() > longest) continue;
    if (const std::size_t distance = edit_distance(word, candidate); distance < best) {
      best = distance;
      answer = fmt::format("did you mean `{}`?", printable(candidate));
    }
  }
  return answer;
}

std::string alternatives(const std::vector<std::string>& words) {
  constexpr std::size_t most = 30;
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i == most) return text + fmt::format(" or {} more", words.size() - most);
    if (i > 0) text += i + 1 == words.size() ? " or " : ", ";
    text += ticked(words[i]);
  }
  return text;
}

std::string counted(long long count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace ltlpc::grammar
