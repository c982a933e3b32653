#include "run/laboratory.hpp"

#include <fmt/format.h>

#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "run/shell.hpp"

namespace ltlpc::runtime {

namespace fs = std::filesystem;

Laboratory::Laboratory(const compiler::Specification& spec, AnyPlant plant,
                       const RunOptions& options)
    : spec_(spec), plant_(std::move(plant)), options_(options) {
  if (!options.folder.empty()) folder_.emplace(options.folder, spec);
}

void Laboratory::note(Remark remark) const {
  remark.number = static_cast<double>(next_);
  if (options_.on_note) options_.on_note(wording::sentence(remark));
}

Record Laboratory::read(const RunFolder::Path& file, bool with_outputs) const {
  return read_record(spec_, file, with_outputs ? Content::inputs_and_outputs : Content::inputs,
                     options_.design.verify.execution);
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

std::vector<Record> Laboratory::recall() {
  if (!folder_) return {};
  if (const std::vector<Index> numbers = folder_->recorded(); !numbers.empty())
    next_ = numbers.back() + 1;
  if (fs::exists(folder_->pending(next_))) settle_interrupted();
  std::vector<Record> records;
  for (const Index number : folder_->recorded())
    records.push_back(read(folder_->record(number), true));
  return records;
}

void Laboratory::settle_interrupted() {
  const fs::path pending = folder_->pending(next_);
  await_writer(pending, [&] { note({Remark::Kind::plant_still_runs}); });
  try {
    const Index rows = read(folder_->input(next_), false).rows();
    // With no line end, the last number may be cut short.
    if (fs::file_size(pending) <= output_limit(rows) &&
        read_file(pending, output_limit(rows)).ends_with('\n')) {
      std::ignore = accept_pending(rows);
      note({Remark::Kind::record_rescued});
      ++next_;
      return;
    }
  } catch (const RecordError&) {
    // It was cut short, which is to be expected.
  }
  note({.kind = Remark::Kind::record_lost, .detail = shelve_pending()});
}

std::optional<Rows> Laboratory::planned_input(const InputLimits& limits) const {
  if (!folder_ || !fs::exists(folder_->input(next_))) return std::nullopt;
  try {
    Rows inputs = read(folder_->input(next_), false).inputs;
    if (inputs.rows() == options_.design.rows && !limits.first_breach(inputs)) return inputs;
  } catch (const RecordError&) {
    // It is set aside like any other that does not fit.
  }
  const fs::path aside = folder_->fresh("unused", next_, ".csv");
  folder_->rename(folder_->input(next_), aside);
  note({Remark::Kind::input_set_aside, shown(aside)});
  return std::nullopt;
}

Record Laboratory::measure(const Rows& inputs) {
  if (folder_ && !fs::exists(folder_->input(next_))) {
    folder_->write(folder_->input(next_), to_csv(spec_, inputs));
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
  if (folder_) folder_->write(folder_->record(next_), to_csv(spec_, record.inputs, record.outputs));
  return record;
}

Record Laboratory::call(const PlantCommand& plant, const Rows& inputs) const {
  const std::string failure =
      run_command(plant, next_,
                  {folder_->input(next_), folder_->pending(next_),
                   folder_->fresh("stderr", next_, ".txt"), output_limit(inputs.rows())});
  if (!failure.empty()) {
    throw PlantError(fmt::format(
        "in experiment {}, the plant command {}. {} The same command line resumes the run.", next_,
        failure, shelve_pending()));
  }
  try {
    return accept_pending(inputs.rows());
  } catch (const RecordError& fault) {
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
  Record record = parse_record(spec_, read_file(pending, output_limit(rows)), "<plant>",
                               Content::inputs_and_outputs, options_.design.verify.execution);
  require_usable(record, rows);
  record.name = folder_->record(next_).string();
  folder_->rename(pending, folder_->record(next_));
  return record;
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
