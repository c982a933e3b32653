#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <ostream>
#include <string>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/runtime/record_io.hpp"

namespace ltlpc::cli {

using Writer = std::function<void(std::ostream&)>;

/// What a command runs in: the terminal, or Python.
struct Host {
  /// Standard output. A host that has none need not call the writer.
  std::function<void(const Writer&)> print = [](const Writer&) {};
  /// Standard error: a line, and text as it is.
  std::function<void(std::string_view)> tell;
  std::function<void(std::string_view)> relay;
  decltype(solver::Execution::progress) progress;
  std::function<std::string(compiler::Verdict)> styled = [](compiler::Verdict verdict) {
    return std::string(to_string(verdict));
  };

  /// Inputs in memory, each under a name that stands where a file's would.
  std::map<std::string, std::string> texts;
  std::map<std::string, runtime::Frame> frames;
  /// In place of the plant command: an experiment's inputs and number, to its outputs or record.
  std::function<runtime::Frame(const Rows&, Index)> plant;

  /// Set it to end the work.
  std::atomic<bool> stop = false;
  /// True while a plant command runs. Clear it to have that stopped.
  std::atomic<bool> plant_runs = false;
};

}  // namespace ltlpc::cli
