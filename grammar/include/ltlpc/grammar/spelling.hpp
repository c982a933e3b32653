#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ltlpc::grammar {

/// "did you mean `x`?" if a candidate is a likely spelling of `word`, and otherwise `fallback`.
[[nodiscard]] std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                                  std::string_view fallback);

/// "`a`, `b` or `c`", cut short if there are many.
[[nodiscard]] std::string alternatives(const std::vector<std::string>& words);

/// "1 row", "2 rows".
[[nodiscard]] std::string counted(long long count, std::string_view noun);

}  // namespace ltlpc::grammar
