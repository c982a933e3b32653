#include <doctest/doctest.h>

#include "ltlpc/runtime/files.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::testing {
namespace {

TEST_CASE("the README's examples run as written") {
  const Workspace here;
  const std::string readme = runtime::read_file(source_path("README.md"), 1 << 20);
  CHECK(contains(readme, here.read("examples/heater.ltl")));
  int commands = 0;
  const std::string opening = "./dev run ";
  for (std::size_t at = 0; (at = readme.find(opening, at)) != std::string::npos; ++commands) {
    at += opening.size();
    const auto result =
        here.run("ltlpc " + readme.substr(at, readme.find_first_of("`#\n", at) - at));
    CHECK_MESSAGE(result.exit == 0, result.err);
    // The figures may differ in their last digit with the processor's vector width.
    if (commands == 0) CHECK(contains(readme, result.out.substr(0, result.out.find('('))));
  }
  CHECK(commands == 2);
}

}  // namespace
}  // namespace ltlpc::testing
