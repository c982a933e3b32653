#pragma once

#include <exception>
#include <string>

namespace ltlpc::testing {

/// The message of the exception that a call throws; empty if it throws none.
template <typename Call>
std::string message_of(Call call) {
  try {
    call();
  } catch (const std::exception& fault) {
    return fault.what();
  }
  return {};
}

inline bool contains(std::string_view text, std::string_view part) { return text.contains(part); }

inline std::string repeated(std::string_view part, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += part;
  return text;
}

}  // namespace ltlpc::testing
