#pragma once

#include <string>
#include <string_view>

namespace ltlpc::cli {

/// Text that stays text within HTML or SVG, in an element or an attribute. Line ends are kept.
[[nodiscard]] std::string escaped(std::string_view text);

}  // namespace ltlpc::cli
