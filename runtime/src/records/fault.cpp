#include "fault.hpp"

#include "cells.hpp"

namespace ltlpc::runtime::reader {

Fault fault_at(Index line, std::string_view text, std::string_view part, std::string message) {
  const std::size_t begin = part.data() - text.data();
  return {line, std::move(message),
          grammar::underline(first_line(text), {begin, begin + part.size()})};
}

}  // namespace ltlpc::runtime::reader
