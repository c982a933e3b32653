#include <doctest/doctest.h>

#include <cmath>

#include "ltlpc/runtime/files.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::testing {
namespace {

double number_after(const std::string& text, std::string_view words) {
  return std::stod(text.substr(text.find(words)).substr(words.size(), 20));
}

TEST_CASE("the README's examples run as written") {
  const Workspace here;
  const std::string readme = runtime::read_file(source_path("README.md"), 1 << 20);
  CHECK(contains(readme, here.read("examples/heater.ltl")));
  CHECK(contains(readme, here.read("examples/exchanger.ltl")));
  int commands = 0;
  const std::string opening = "./dev run ";
  for (std::size_t at = 0; (at = readme.find(opening, at)) != std::string::npos; ++commands) {
    at += opening.size();
    const auto result =
        here.run("ltlpc " + readme.substr(at, readme.find_first_of("`#\n", at) - at));
    CHECK_MESSAGE(result.exit == 0, result.err);
    if (commands > 0) continue;
    CHECK(contains(readme, result.out.substr(0, result.out.find("Confidence"))));
    // The figures come from a sample, which differs with the processor's vector width.
    for (const char* words : {"worst input: ", "the records: ", ": gain ", "air: noise "}) {
      CHECK(std::abs(number_after(readme, words) - number_after(result.out, words)) < 0.03);
    }
  }
  CHECK(commands == 3);
}

}  // namespace
}  // namespace ltlpc::testing
