#include "call.hpp"

#include <algorithm>
#include <chrono>
#include <sstream>
#include <thread>
#include <utility>

#include "commands.hpp"
#include "ltlpc/runtime/run.hpp"

namespace ltlpc::python {

using namespace std::chrono_literals;

Call::Call(std::vector<std::string> words, std::map<std::string, std::string> texts,
           const py::dict& frames)
    : words_(std::move(words)) {
  host_.texts = std::move(texts);
  for (const auto& [name, frame] : frames)
    host_.frames[name.cast<std::string>()] = tables_.view(frame);
  host_.relay = [this](std::string_view text) { post([&] { news_.messages += text; }); };
  host_.tell = [this](std::string_view line) { host_.relay(std::string(line) + '\n'); };
  host_.progress = [this](std::string_view task, double fraction) {
    const std::scoped_lock lock(mutex_);
    task_ = task;
    fraction_ = std::clamp(fraction, 0.0, 1.0);
  };
}

void Call::execute(py::handle console, py::handle plant) {
  if (!plant.is_none()) host_.plant = std::bind_front(&Call::measure, this, plant);
  const auto work = [&] {
    std::optional<cli::Arguments> arguments = cli::parse_arguments(std::move(words_));
    if (!arguments) throw std::invalid_argument("nothing was run");
    exit_code = cli::execute(job_.emplace(std::move(*arguments), host_));
    document_ = job_->result.json();
    host_.texts.clear();
  };
  attend(work, console);
  host_.frames.clear();
  tables_ = {};
}

py::object Call::fields(py::handle object_type, py::handle list_type) {
  return to_fields(document_, object_type, list_type);
}

py::object Call::render(const std::string& form, py::handle console) {
  const cli::Result& result = job_.value().result;
  const cli::Writer& write = form == "text"     ? result.text
                             : form == "report" ? result.report
                                                : result.plant;
  if (!write) return py::none();
  std::ostringstream text;
  attend([&] { write(text); }, console);
  return to_text(text.view());
}

void Call::attend(const std::function<void()>& work, py::handle console) {
  host_.stop = false;
  task_.clear();
  std::packaged_task<void()> task(work);
  std::future<void> outcome = task.get_future();
  std::thread worker([&] {
    task();
    post([&] { news_.done = true; });
  });
  // What Python raised: KeyboardInterrupt, or anything from the plant or the console.
  std::exception_ptr raised;
  auto due = std::chrono::steady_clock::now() + 500ms;
  for (bool done = false; !done;) {
    const News news = await_news();
    done = news.done;
    try {
      if (!news.messages.empty()) console.attr("write")(to_text(news.messages));
      if (raised) throw solver::Stopped();
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (done || news.errand || host_.plant_runs) console.attr("clear")();
      if (news.errand) {
        news.errand();
      } else if (!done && !host_.plant_runs && std::chrono::steady_clock::now() > due) {
        due = std::chrono::steady_clock::now() + 100ms;
        show_progress(console);
      }
    } catch (const std::exception&) {
      if (!raised) raised = std::current_exception();
      host_.stop = true;
      host_.plant_runs = false;
    }
  }
  worker.join();
  try {
    outcome.get();
  } catch (const std::exception& fault) {
    if (!raised) raise_error(fault);
    // It says where the stopped plant's output is kept.
    if (dynamic_cast<const runtime::PlantError*>(&fault) != nullptr)
      console.attr("write")(to_text(std::string(fault.what()) + '\n'));
  }
  if (!raised) return;
  console.attr("clear")();
  std::rethrow_exception(raised);
}

void Call::post(const std::function<void()>& change) {
  const std::scoped_lock lock(mutex_);
  change();
  posted_.notify_one();
}

Call::News Call::await_news() {
  const py::gil_scoped_release released;
  std::unique_lock lock(mutex_);
  posted_.wait_for(lock, 50ms,
                   [&] { return news_.done || news_.errand || !news_.messages.empty(); });
  return std::exchange(news_, {});
}

void Call::show_progress(py::handle console) {
  std::unique_lock lock(mutex_);
  const std::string task = task_;
  const double fraction = fraction_;
  lock.unlock();
  if (!task.empty()) console.attr("progress")(task, fraction);
}

/// The plant runs where a Ctrl-C reaches it, so that its `finally` can shut the rig down. An errand
/// that is dropped or that raises breaks its promise, which ends the work.
runtime::Frame Call::measure(py::handle plant, const Rows& inputs, Index experiment) {
  auto promise = std::make_shared<std::promise<runtime::Frame>>();
  std::future<runtime::Frame> frame = promise->get_future();
  post([&] {
    news_.errand = [&, promise = std::move(promise)] {
      promise->set_value(tables_.view(plant(to_array(inputs), experiment)));
    };
  });
  return frame.get();
}

}  // namespace ltlpc::python
