// The specifications in examples/patterns, and their table in the manual.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <regex>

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

TEST_CASE("each pattern holds for its plant, and fails for one with another gain") {
  const std::string manual = source_file("docs/patterns.md");
  const std::vector<std::pair<std::string, double>> patterns{
      {"bound", 1.1},          {"slew-limit", 1.1},        {"overshoot", 1.1},
      {"settling", 1.1},       {"response-time", 0.7},     {"recovery", 1.25},
      {"tracking-error", 1.3}, {"rate-limited-input", 1.1}};
  for (const auto& pattern : patterns) {
    const std::string path = "examples/patterns/" + pattern.first + ".ltl";
    INFO(path);
    const std::string text = source_file(path);
    const compiler::Specification spec = compiler::parse_specification(text);
    const compiler::Property& property = spec.properties.front();
    const Formula formula = formula_of(property);

    const Vector good = spec.prior->mean;
    const compiler::Decision sound = compiler::check(spec, property, good);
    CHECK(sound.verdict == compiler::Verdict::holds);
    CHECK(sound.notes.empty());
    for (const Rows& inputs : probes())
      CHECK_FALSE(broken_by(formula, inputs, replay(spec, good, {inputs})));

    const Vector bad = pattern.second * good;
    const compiler::Decision broken = compiler::check(spec, property, bad);
    REQUIRE(broken.verdict == compiler::Verdict::violated);
    CHECK(broken_by(formula, broken.witness->inputs, replay(spec, bad, *broken.witness)));

    const std::string written = text.substr(text.find(" = ", text.rfind("property ")) + 3);
    const std::string one_line = std::regex_replace(written, std::regex("\\s+"), " ");
    CHECK(contains(manual, one_line.substr(0, one_line.size() - 1)));
    CHECK(contains(manual, path));
  }
}

}  // namespace
}  // namespace ltlpc::testing
