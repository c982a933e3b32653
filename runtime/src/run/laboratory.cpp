#include "run/laboratory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "run/shell.hpp"

namespace ltlpc::runtime {

namespace fs = std::filesystem;

Laboratory::Laboratory(const compiler::Specification& spec, AnyPlant plant,
                       const RunOptions& options)
    : spec_(spec),
      designed_(for_designed_signals(spec)),
      plant_(std::move(plant)),
      options_(options) {
  if (!options.folder.empty()) folder_.emplace(options.folder, spec);
}

void Laboratory::note(Remark remark) const {
  remark.number = static_cast<double>(next_);
  if (options_.on_note) options_.on_note(wording::sentence(remark));
}

Rows Laboratory::read_input() const {
  return read_record(designed_, folder_->input(next_), Content::inputs, {}, {.every_row = true})
      .inputs;
}

void Laboratory::require_usable(const Record& record, Index rows) const {
  if (record.rows() != rows) {
    throw RecordError(fmt::format("{}: error: the plant returned {} for an input of {}",
                                  record.name, grammar::counted(record.rows(), "row"),
                                  grammar::counted(rows, "row")));
  }
  validate(spec_, record);
}

/// Far more than a record needs, with room for columns that the specification does not name.
std::uintmax_t Laboratory::output_limit(Index rows) const {
  return (64U << 20) +
         static_cast<std::uintmax_t>(rows) * 32 * (spec_.inputs.size() + spec_.outputs.size() + 30);
}

/// Every digit of each signal and of a time, and a page of text; or twice what came before.
std::uintmax_t Laboratory::expected_output(Index rows) const {
  const std::uintmax_t table =
      static_cast<std::uintmax_t>(rows) * 25 *
      (spec_.inputs.size() + spec_.outputs.size() + spec_.setpoints.size() + 1);
  return std::clamp(2 * folder_->largest_output(), table + 4096, output_limit(rows));
}

double Laboratory::timeout(Index rows) const {
  const auto* command = std::get_if<PlantCommand>(&plant_);
  if (command != nullptr && command->timeout) return *command->timeout;
  // A rig may need long to come to rest first, so only a plant that hangs meets this.
  const std::optional<double> period = spec_.records.sample_period();
  return period ? 3600 + 10 * *period * static_cast<double>(rows) : HUGE_VAL;
}

std::vector<Record> Laboratory::recall() {
  if (!folder_) return {};
  if (const std::vector<Index> numbers = folder_->recorded(); !numbers.empty())
    next_ = numbers.back() + 1;
  if (fs::exists(folder_->pending(next_))) settle_interrupted();
  std::vector<Record> records;
  for (const Index number : folder_->recorded())
    records.push_back(read_record(spec_, folder_->record(number), Content::inputs_and_outputs,
                                  options_.design.verify.execution, {.every_row = true}));
  return records;
}

void Laboratory::settle_interrupted() {
  const fs::path pending = folder_->pending(next_);
  const auto waiting = [&](const std::string& processes) {
    note({.kind = Remark::Kind::plant_still_runs, .detail = processes});
  };
  if (!await_writer(pending, timeout(options_.design.rows), waiting)) {
    throw PlantError(fmt::format(
        "the plant command of experiment {} has not ended within the timeout; stop it, and resume",
        next_));
  }
  try {
    std::ignore = accept_pending(read_input().rows());
    note({Remark::Kind::record_rescued});
    ++next_;
    return;
  } catch (const RecordError&) {
    // It was cut short, which is to be expected.
  }
  note({.kind = Remark::Kind::record_lost, .detail = shelve_pending()});
}

std::optional<Rows> Laboratory::planned_input(const std::function<bool(const Rows&)>& fits) const {
  if (!folder_ || !fs::exists(folder_->input(next_))) return std::nullopt;
  try {
    Rows inputs = read_input();
    if (fits(inputs)) return inputs;
  } catch (const RecordError&) {
    // It is set aside like any other that does not fit.
  }
  const fs::path aside = folder_->fresh("unused", next_, ".csv");
  folder_->rename(folder_->input(next_), aside);
  note({Remark::Kind::input_set_aside, shown(aside)});
  return std::nullopt;
}

Record Laboratory::measure(const Rows& inputs) {
  if (folder_) {
    const std::string text = fs::exists(folder_->input(next_)) ? "" : to_csv(designed_, inputs);
    const std::uintmax_t needed = text.size() + expected_output(inputs.rows());
    if (const std::error_code fault = folder_->lack_of_room(0, needed)) {
      throw std::system_error(
          fault, fmt::format("experiment {} was not started, since the disk that holds {} has no "
                             "room for the {} kB that it may need",
                             next_, shown(options_.folder), needed / 1000));
    }
    if (!text.empty()) folder_->write(folder_->input(next_), text);
  }
  Record record = std::visit([&](const auto& plant) { return call(plant, inputs); }, plant_);
  ++next_;
  return record;
}

Record Laboratory::call(const Plant& plant, const Rows& inputs) const {
  Record record = plant(inputs, next_);
  record.name = folder_ ? folder_->record(next_).string() : fmt::format("experiment {}", next_);
  try {
    require_usable(record, inputs.rows());
    if (!record.breaks.empty())
      throw RecordError(record.name +
                        ": error: the record has a gap in time; mark missed measurements with NaN");
  } catch (const RecordError& fault) {
    std::string where;
    if (folder_) {
      const fs::path file = folder_->fresh("failed", next_, ".txt");
      const Eigen::IOFormat format(17, Eigen::DontAlignCols, ",", "\n", "", "", "", "\n");
      write_file(file, [&](std::ostream& stream) {
        stream << "# inputs\n"
               << record.inputs.format(format) << "# outputs\n"
               << record.outputs.format(format);
      });
      where = fmt::format(". What it returned is kept in {}.", shown(file));
    }
    throw PlantError(
        fmt::format("experiment {} gave no usable record{}\n{}", next_, where, fault.what()));
  }
  if (!folder_) return record;
  std::ostringstream text;
  write_record(text, spec_, record);
  folder_->write(folder_->record(next_), text.str());
  return record;
}

Record Laboratory::call(const PlantCommand& plant, const Rows& inputs) const {
  const Index rows = inputs.rows();
  const auto [failure, interrupted] = run_command(
      plant, next_,
      {folder_->input(next_), folder_->pending(next_), folder_->fresh("stderr", next_, ".txt"),
       expected_output(rows), output_limit(rows)},
      timeout(rows));
  if (interrupted) {
    throw PlantError(
        fmt::format("In experiment {}, the plant command {}. What it printed is kept in {}.", next_,
                    failure.empty() ? "had just ended" : failure, shown(folder_->pending(next_))));
  }
  if (!failure.empty()) {
    blame_disk();
    throw PlantError(fmt::format(
        "in experiment {}, the plant command {}. {} The same command line resumes the run.", next_,
        failure, shelve_pending()));
  }
  try {
    return accept_pending(rows);
  } catch (const RecordError& fault) {
    blame_disk();
    throw PlantError(
        fmt::format("experiment {} gave no usable record. {} Resume to repeat it, or first save a "
                    "mended record as {}.\n{}",
                    next_, shelve_pending(), shown(folder_->record(next_)), fault.what()));
  }
}

Record Laboratory::accept_pending(Index rows) const {
  const fs::path pending = folder_->pending(next_);
  if (fs::file_size(pending) > output_limit(rows)) {
    throw RecordError(
        fmt::format("<plant>: error: it passes the limit of {} MB", output_limit(rows) >> 20));
  }
  std::string text = read_file(pending, output_limit(rows));
  // With no line end, a number may be cut short, and nothing can tell. The row is not believed.
  const std::size_t whole = text.find_last_of("\r\n") + 1;
  const bool cut = text.find_first_of("0123456789", whole) != std::string::npos;
  if (cut) text.erase(whole);
  Record record = parse_record(spec_, text, "<plant>", Content::inputs_and_outputs,
                               options_.design.verify.execution, {.every_row = true});
  const bool dropped = cut && record.rows() == rows - 1;
  require_usable(record, dropped ? rows - 1 : rows);
  record.name = folder_->record(next_).string();
  const fs::path kept = cut ? folder_->fresh("cut", next_, ".txt") : folder_->record(next_);
  if (cut) folder_->write(folder_->record(next_), text);
  folder_->rename(pending, kept);
  if (dropped) note({Remark::Kind::last_row_cut, shown(kept)});
  return record;
}

void Laboratory::blame_disk() const {
  const std::error_code fault = folder_->lack_of_room(fs::file_size(folder_->pending(next_)), 4096);
  if (!fault) return;
  throw std::system_error(
      fault,
      fmt::format("experiment {} has no record, and the plant is not to blame. {} Make room, "
                  "and resume: the disk that holds {} took no more",
                  next_, shelve_pending(), shown(options_.folder)));
}

std::string Laboratory::shelve_pending() const {
  const fs::path pending = folder_->pending(next_);
  if (fs::is_empty(pending)) {
    fs::remove(pending);
    return "It printed nothing on standard output.";
  }
  const fs::path file = folder_->fresh("failed", next_, ".txt");
  folder_->rename(pending, file);
  return fmt::format("What it printed is kept in {}.", shown(file));
}

}  // namespace ltlpc::runtime
