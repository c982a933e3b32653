#pragma once

#include <condition_variable>
#include <future>
#include <mutex>

#include "job.hpp"
#include "values.hpp"

namespace ltlpc::python {

/// One command, and what it found.
///
/// The work runs on a thread that never touches Python. The caller's thread waits without the
/// interpreter's lock, and wakes to look for signals, to show messages and to call the plant.
class Call {
 public:
  Call(std::vector<std::string> words, std::map<std::string, std::string> texts,
       const py::dict& frames);

  /// `console` is a Console of _console.py, and `plant` a function or None.
  void execute(py::handle console, py::handle plant);
  /// The JSON. It can be taken once.
  [[nodiscard]] py::object fields(py::handle object_type, py::handle list_type);
  /// The "text", the "report" or the saved "plant"; None if the command has no such thing.
  [[nodiscard]] py::object render(const std::string& form, py::handle console);

  int exit_code = 0;

 private:
  /// What the work has for the caller's thread.
  struct News {
    std::string messages;
    std::function<void()> errand;
    bool done = false;
  };

  void attend(const std::function<void()>& work, py::handle console);
  void post(const std::function<void()>& change);
  [[nodiscard]] News await_news();
  void show_progress(py::handle console);
  [[nodiscard]] runtime::Frame measure(py::handle plant, const Rows& inputs, Index experiment);

  std::vector<std::string> words_;
  Tables tables_;
  cli::Host host_;
  std::optional<cli::Job> job_;
  cli::Json document_;

  std::mutex mutex_;
  std::condition_variable posted_;
  News news_;
  std::string task_;
  double fraction_ = 0;
};

}  // namespace ltlpc::python
