#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "ltlpc/runtime/design.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::testing {
namespace {

using nlohmann::json;

struct Trial {
  std::string spec;
  runtime::Record record;
};

/// A lag of gain 1 under random steps. Its model, noise, range and limit are each right or wrong.
Trial random_trial(unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<> normal;
  const auto one_of = [&]<class T>(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  };
  constexpr Index rows = 200;
  const double amplitude = one_of({1.0, 1.0, 1.0, 0.2});
  const double noise = one_of({0.02, 0.3});
  const double wander = one_of({0.0, 0.0, 0.6});
  const double bend = one_of({0.0, 0.0, 0.0, 0.5});
  runtime::Record record{Rows(rows, 1), Rows(rows, 1)};
  double input = 0;
  double state = 0;
  for (Index t = 0; t < rows; ++t) {
    if (t % 20 == 0) input = amplitude * one_of({-1.0, 0.0, 1.0}) * (t % 40 == 0 ? 1 : 0.5);
    if (t == 40 || t == 120) input = t == 40 ? amplitude : -amplitude;
    record.inputs(t, 0) = input;
    record.outputs(t, 0) = state + amplitude * noise * normal(random) +
                           wander * std::sin(0.04 * static_cast<double>(t));
    state = 0.6 * state + 0.4 * (input + bend * input * input);
  }
  const char* const model = one_of({"", "model laguerre(1, 0.6)", "model laguerre(1, 0.6)",
                                    "model laguerre(2, 0.5) noise coloured()"});
  const double limit = one_of({0.7, 1.0, 1.0, 1.2, 3.0});
  const char* const formula =
      one_of({"G[0,30] abs(y) <= {}", "G[0,30] y <= {}", "G[0,15] u >= 1 -> X[15] y <= {}"});
  return {fmt::format("input u in [-1, 1] output y records(start = rest)\n{}\nproperty p = {}\n",
                      model, fmt::format(fmt::runtime(formula), limit)),
          record};
}

/// The rule as the manual gives it.
std::string by_the_rule(const json& answer) {
  const double error = answer["error"];
  if (answer["confidence"].get<double>() - 3 * error > 0.95) return "holds";
  return answer["risk"].get<double>() - 3 * error > 0.95 ? "violated" : "undecided";
}

void check_json(const json& answer, int exit) {
  const std::string verdict = answer["verdict"];
  const std::map<std::string, int> codes{
      {"holds", 0}, {"violated", 1}, {"undecided", 3}, {"misfit", 4}};
  CHECK(exit == codes.at(verdict));
  CHECK(answer["reason"].is_null() == (exit < 2));
  if (!answer["refuted_by"].is_null()) CHECK((verdict == "violated" || verdict == "misfit"));
  if (!answer["confidence"].is_null()) {
    CHECK(verdict == by_the_rule(answer));
    return;
  }
  CHECK(exit > 2);
  for (const char* field : {"risk", "error", "margin", "input_scale"}) {
    CHECK(answer[field].is_null());
  }
  CHECK(answer["promises"].empty());
}

void check_library(const runtime::Assessment& assessment, const json& answer) {
  const auto same = [](double value, const json& field) {
    return std::isnan(value) ? field.is_null() : field == value;
  };
  CHECK(answer["verdict"] == to_string(assessment.verdict));
  CHECK(answer["reason"] == (assessment.reason ? json(wording::code(*assessment.reason)) : json()));
  CHECK(same(assessment.mass.inside, answer["confidence"]));
  CHECK(same(assessment.mass.outside, answer["risk"]));
  CHECK(same(assessment.mass.error, answer["error"]));
  CHECK(same(assessment.input_scale.value_or(std::nan("")), answer["input_scale"]));
  CHECK(answer["margin"].is_null() == !assessment.margin);
  if (assessment.margin) CHECK(answer["margin"]["q05"] == assessment.margin->front());
  CHECK(answer["notes"] == assessment.notes);
}

/// The text or the report.
void check_page(const std::string& page, const json& answer) {
  CHECK(contains(page, fmt::format("p: {}", answer["verdict"].get<std::string>())));
  CHECK(contains(page, "Can be promised") == !answer["promises"].empty());
  CHECK(contains(page, "Margin under") == !answer["margin"].is_null());
  if (const json& rows = answer["refuted_by"]; !rows.is_null()) {
    CHECK(contains(page, fmt::format("rows {} to {}", rows["first_row"].get<int>(),
                                     rows["last_row"].get<int>())));
  }
  if (answer["confidence"].is_null()) {
    for (const char* claim : {"onfidence", "hance of", "promise", "Safe input"}) {
      CHECK_FALSE(contains(page, claim));
    }
    return;
  }
  const bool violated = answer["verdict"] == "violated";
  const std::size_t lead = page.find(violated ? "Chance of failing " : "Confidence ");
  REQUIRE(lead != std::string::npos);
  const double printed = std::stod(page.substr(page.find_first_of("0123456789", lead), 8));
  CHECK(std::abs(printed - 100 * answer[violated ? "risk" : "confidence"].get<double>()) <= 0.0101);
}

TEST_CASE("the text, the JSON, the report and the library give one answer, by the rule") {
  const Workspace here;
  std::set<std::string> seen;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const auto [text, drawn] = random_trial(seed);
    CAPTURE(text);
    CAPTURE(seed);
    const compiler::Specification spec = compiler::parse_specification(text);
    here.write("s.ltl", text);
    here.write("log.csv", runtime::to_csv(spec, drawn.inputs, drawn.outputs));
    const std::string command = "ltlpc verify s.ltl log.csv --error 0.01 ";
    const auto as_json = here.run(command + "--format json");
    const auto as_text = here.run(command + "--report r.html");
    const json answer = json::parse(as_json.out)["properties"][0];
    CHECK(as_text.exit == as_json.exit);
    check_json(answer, as_json.exit);
    check_page(as_text.out, answer);
    check_page(here.read("r.html"), answer);

    const std::vector records{runtime::parse_record(spec, here.read("log.csv"), "log.csv")};
    const runtime::VerifyOptions options{.error = 0.01};
    const runtime::Verification verified = runtime::verify(spec, records, options);
    check_library(verified.properties[0], answer);
    check_library(assess(spec, spec.properties[0], verified.posterior, options), answer);
    seen.insert(answer["reason"].is_null() ? answer["verdict"] : answer["reason"]);
    if (verified.properties[0].supported()) continue;
    const runtime::Design next = design(
        spec, records, {.rows = 9, .criterion = runtime::Criterion::none, .verify = options});
    CHECK(next.properties[0].reason == verified.properties[0].reason);
    CHECK_FALSE(next.properties[0].wrong.now);
  }
  for (const char* kind : {"holds", "violated", "more_data", "refuted", "input_range"}) {
    CHECK_MESSAGE(seen.contains(kind), kind);
  }
}

}  // namespace
}  // namespace ltlpc::testing
