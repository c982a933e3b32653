#pragma once

#include <fmt/format.h>

#include <utility>

#include "ltlpc/grammar/source.hpp"
#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

/// Raises located errors, and counts the work that a specification asks for, since a few lines
/// that name one another can ask for any amount.
class Reporter {
 public:
  explicit Reporter(const grammar::Source& source) : source_(source) {}

  template <typename... Values>
  [[noreturn]] void fail(grammar::Span span, fmt::format_string<Values...> format,
                         Values&&... values) const {
    throw grammar::SourceError(source_, span, fmt::format(format, std::forward<Values>(values)...));
  }

  [[nodiscard]] const grammar::Source& source() const { return source_; }
  [[nodiscard]] std::string excerpt(grammar::Span span) const { return source_.excerpt(span); }

  /// A unit is about eight bytes kept, or the time to write them.
  void spend(grammar::Span span, Index units) {
    constexpr Index budget = 50'000'000;
    spent_ += units;
    if (spent_ > budget) {
      fail(span, "written out, the specification passes the limit of {} numbers; simplify it",
           budget);
    }
  }

 private:
  const grammar::Source& source_;
  Index spent_ = 0;
};

}  // namespace ltlpc::compiler
