// The specifications in examples/patterns, and their table in the manual.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <regex>

#include "ltlpc/runtime/verify.hpp"
#include "support/formulas.hpp"
#include "support/text.hpp"

namespace ltlpc::testing {
namespace {

std::string source_file(const std::string& path) {
  const char* root = std::getenv("LTLPC_SOURCE");
  std::string text;
  std::getline(std::ifstream(std::filesystem::path(root == nullptr ? "." : root) / path), text,
               '\0');
  REQUIRE_FALSE(text.empty());
  return text;
}

/// Steps, square waves and ramps of several speeds.
std::vector<Rows> probes() {
  std::vector<Rows> inputs;
  for (const double rate : {0.049, 0.19, 2.0}) {
    for (const Index half_period : {3, 6, 9, 20, 60}) {
      Rows& u = inputs.emplace_back(51, 1);
      double level = 0;
      for (Index t = 0; t < u.rows(); ++t) {
        level = std::clamp(level + (t / half_period % 2 == 0 ? rate : -rate), -1.0, 1.0);
        u(t, 0) = level;
      }
    }
  }
  return inputs;
}

TEST_CASE("each pattern holds for its plant and its prior, and fails for another plant") {
  const std::string manual = source_file("docs/patterns.md");
  const Vector wilder{{0.36, 0.42, -0.02, -0.26, -0.02, 0.1, 0.02, 0}};
  const Vector slower{{0.1, 0.15, 0.1, 0.05, 0, 0, 0, 0}};
  for (const std::string name : {"overshoot", "rise-time", "settling", "steady-state-error",
                                 "ringing", "bound", "slew-limit", "response-time", "recovery",
                                 "tracking-error", "rate-limited-input", "held-input"}) {
    const std::string path = "examples/patterns/" + name + ".ltl";
    INFO(path);
    const std::string text = source_file(path);
    const compiler::Specification spec = compiler::parse_specification(text);
    const compiler::Property& property = spec.properties.front();

    const Vector good = spec.prior->mean;
    const compiler::Decision sound = compiler::check(spec, property, good);
    CHECK(sound.verdict == compiler::Verdict::holds);
    CHECK(sound.notes.empty());
    CHECK(runtime::verify(spec, {}, {.error = 0.02}).properties[0].verdict ==
          compiler::Verdict::holds);
    for (const Rows& inputs : probes())
      CHECK_FALSE(broken_by(formula_of(property), spec, good, {inputs}));

    const Vector bad = name.ends_with("-time") ? slower : wilder;
    const compiler::Decision broken = compiler::check(spec, property, bad);
    REQUIRE(broken.verdict == compiler::Verdict::violated);
    CHECK(broken_by(formula_of(property, broken.witness->time), spec, bad, *broken.witness));

    const std::string written = text.substr(text.find(" = ", text.rfind("property ")) + 3);
    const std::string one_line = std::regex_replace(written, std::regex("\\s+"), " ");
    CHECK(contains(manual, one_line.substr(0, one_line.size() - 1)));
    CHECK(contains(manual, path));
  }
}

}  // namespace
}  // namespace ltlpc::testing
