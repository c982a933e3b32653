#pragma once

#include <algorithm>

#include "pictures/chart.hpp"

namespace ltlpc::cli {

/// A page as it grows. Text is escaped; `markup` is not.
class Html {
 public:
  explicit Html(std::string_view title);

  void markup(std::string_view markup) { html_ += markup; }
  void element(std::string_view tag, std::string_view text);
  void list(const std::vector<std::string>& lines);
  void figures(std::span<const Chart> charts);
  void figure(const Chart& chart) { figures({&chart, 1}); }

  /// Draws the first `most` of a kind, and says so if there are more.
  void some_of(std::size_t count, std::size_t most, std::string_view kind, std::string_view flag,
               const auto& draw) {
    for (std::size_t i = 0; i < std::min(count, most); ++i) draw(i);
    if (count > most) left_out(count, most, kind, flag);
  }

  [[nodiscard]] std::string finish() { return std::move(html_) + "</body></html>\n"; }

 protected:
  std::string html_;

 private:
  void left_out(std::size_t count, std::size_t most, std::string_view kind, std::string_view flag);
};

}  // namespace ltlpc::cli
