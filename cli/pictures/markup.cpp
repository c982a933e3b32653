#include "pictures/markup.hpp"

#include <algorithm>

#include "ltlpc/grammar/source.hpp"

namespace ltlpc::cli {

std::string escaped(std::string_view text) {
  std::string markup;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    for (const char byte : grammar::printable(line)) {
      if (std::string_view("&<>\"'").find(byte) == std::string_view::npos) {
        markup += byte;
      } else {
        markup.append("&#").append(std::to_string(byte)).append(";");
      }
    }
    text.remove_prefix(line.size());
    if (!text.empty()) markup += '\n';
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
  }
  return markup;
}

}  // namespace ltlpc::cli
