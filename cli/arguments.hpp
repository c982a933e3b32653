#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ltlpc/grammar/syntax_tree.hpp"
#include "ltlpc/runtime/record_io.hpp"

namespace ltlpc::cli {

/// The command line. A file that is not asked for has an empty name.
struct Arguments {
  std::string command;
  std::string spec;
  /// For `simulate`, the input file.
  std::vector<std::string> records;
  /// --from and --to.
  runtime::ReadOptions part;
  std::string format = "text";
  std::vector<std::string> properties;
  /// From --set: names, and their values as typed.
  std::vector<std::pair<std::string, std::string>> values;
  std::uint64_t seed = 1;
  int threads = 0;

  std::string output;
  std::string plot;
  std::string witness;
  std::string report;

  // identify, and the commands that take its plant
  std::string save;
  std::vector<std::string> unused_records;
  std::string identified;

  // compile
  bool vertices = false;
  bool raw = false;
  std::int64_t max_facets = 1'000'000;
  double tolerance = 1e-4;

  // check and simulate
  std::vector<double> theta;
  std::vector<double> initial_state;
  bool no_noise = false;

  // verify, design and run
  double confidence = 0.95;
  std::optional<double> error;

  // design and run
  std::int64_t length = 0;
  /// Those of --length, --hold and --fundamental that were given as durations, by flag.
  struct Duration {
    double seconds = 0;
    const grammar::TimeUnit* unit = nullptr;
  };
  std::map<std::string, Duration> durations;
  std::string evaluate;
  std::string criterion = "decision";
  std::string signal = "free";
  double fundamental = 10;
  std::int64_t harmonics = 5;
  struct Limit {
    std::string input;
    double lower = 0;
    double upper = 0;
  };
  std::vector<Limit> limits;
  std::int64_t hold = 1;
  bool may_exceed = false;
  std::string plant;
  /// In seconds.
  std::optional<double> timeout;
  std::optional<double> grace;
  std::string dir;
  std::int64_t max_experiments = 20;

  /// As typed, without the program's name.
  std::vector<std::string> words;

  [[nodiscard]] bool json() const { return format == "json"; }
};

/// Once parsing has failed: throws std::invalid_argument if a log stands where the specification
/// belongs.
void reject_record(const std::string& spec);

/// Nothing if help or the version was asked for, and printed. Throws std::invalid_argument.
[[nodiscard]] std::optional<Arguments> parse_arguments(std::vector<std::string> words);

}  // namespace ltlpc::cli
