// Times one feature through the library, and prints the best of a few runs in seconds.
// usage: features_bench FEATURE SPEC THETA ROWS [RECORD]
#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <chrono>
#include <map>
#include <sstream>

#include "ltlpc/compiler/feasible_set.hpp"
#include "ltlpc/grammar/syntax_tree.hpp"
#include "ltlpc/runtime/description.hpp"
#include "ltlpc/runtime/design.hpp"
#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/portrait.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "ltlpc/runtime/saved_plant.hpp"
#include "ltlpc/runtime/simulate.hpp"
#include "ltlpc/runtime/survey.hpp"
#include "ltlpc/runtime/tune.hpp"

namespace {

using namespace ltlpc;

Vector numbers_in(const std::string& text) {
  std::vector<std::string> words;
  if (!text.empty()) boost::split(words, text, [](char byte) { return byte == ','; });
  Vector numbers(words.size());
  for (Index i = 0; i < numbers.size(); ++i) numbers[i] = std::stod(words[i]);
  return numbers;
}

double best_seconds(const std::function<void()>& job) {
  using Clock = std::chrono::steady_clock;
  double best = 1e9;
  double total = 0;
  for (int run = 0; run < 20 && total < 0.5; ++run) {
    const Clock::time_point start = Clock::now();
    job();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::min(best, seconds);
    total += seconds;
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string text = runtime::read_file(words.at(1), grammar::max_source_bytes);
  const compiler::Specification spec =
      compiler::parse_specification(text.empty() ? "input u in [-1, 1] output y" : text);
  const compiler::Property property =
      spec.properties.empty() ? compiler::Property() : spec.properties.front();
  const Vector theta = numbers_in(words.at(2));
  std::vector<runtime::Record> records;
  if (words.size() > 4) records.push_back(runtime::read_record(spec, words[4]));

  std::ostringstream saved;
  if (words[0] == "saved") runtime::save_plant(saved, spec, runtime::identify(spec, records));

  const auto draw = [&] {
    const runtime::Verification result = runtime::verify(spec, records);
    std::ignore = runtime::sampled_margins(spec, property, result.posterior);
    std::ignore = runtime::stress(spec, property, result.posterior, result.properties.front());
    std::ignore = runtime::fitted_record(spec, result.posterior, records.front());
  };
  const std::map<std::string, std::function<void()>> features{
      {"parse", [&] { std::ignore = compiler::parse_specification(text); }},
      {"compile", [&] { std::ignore = compiler::feasible_set(spec, property); }},
      {"vertices",
       [&] { std::ignore = compiler::feasible_set(spec, property, {.generators = true}); }},
      {"check", [&] { std::ignore = compiler::check(spec, property, theta); }},
      {"read", [&] { std::ignore = runtime::read_record(spec, words[4]); }},
      {"verify", [&] { std::ignore = runtime::verify(spec, records); }},
      {"inspect", [&] { std::ignore = runtime::survey(words[4]); }},
      {"identify",
       [&] { std::ignore = runtime::state_space(spec, runtime::identify(spec, records)); }},
      {"saved",
       [&] {
         std::ignore = runtime::decide(spec, runtime::open_plant(spec, saved.view(), "").plant);
       }},
      {"tune", [&] { std::ignore = runtime::tune(spec, runtime::identify(spec, records)); }},
      {"design",
       [&] { std::ignore = runtime::design(spec, records, {.rows = std::stol(words[3])}); }},
      {"simulate",
       [&] { std::ignore = runtime::simulate(spec, theta, records[0].inputs, {.noise_seed = 1}); }},
      {"report", draw},
  };
  fmt::print("{}\n", best_seconds(features.at(words[0])));
}
