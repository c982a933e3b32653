#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "ltlpc/runtime/run.hpp"
#include "run/folder.hpp"

namespace ltlpc::runtime {

/// Makes experiments, and keeps each in the run's folder before anything else is done with it.
class Laboratory {
 public:
  using AnyPlant = std::variant<Plant, PlantCommand>;

  /// The specification and the options must outlive it.
  Laboratory(const compiler::Specification& spec, AnyPlant plant, const RunOptions& options);

  /// The records in the folder, with one that a plant finished after its run was stopped.
  [[nodiscard]] std::vector<Record> recall();

  /// The number of the next experiment.
  [[nodiscard]] Index next() const { return next_; }
  /// Its input, if the folder has one that `fits`. Any other is set aside.
  [[nodiscard]] std::optional<Rows> planned_input(
      const std::function<bool(const Rows&)>& fits) const;
  /// Throws PlantError, std::system_error for the disk, or whatever a callback does.
  [[nodiscard]] Record measure(const Rows& inputs);

 private:
  /// About the next experiment.
  void note(Remark remark) const;
  [[nodiscard]] Rows read_input() const;
  void require_usable(const Record& record, Index rows) const;
  [[nodiscard]] std::uintmax_t output_limit(Index rows) const;
  [[nodiscard]] std::uintmax_t expected_output(Index rows) const;
  /// In seconds; it may be infinite.
  [[nodiscard]] double timeout(Index rows) const;

  [[nodiscard]] Record call(const Plant& plant, const Rows& inputs) const;
  [[nodiscard]] Record call(const PlantCommand& plant, const Rows& inputs) const;
  void settle_interrupted();
  /// Turns the pending output into the record. Throws RecordError, and leaves it, if it is none.
  [[nodiscard]] Record accept_pending(Index rows) const;
  /// Throws the disk's error, if that is why the pending output is no record.
  void blame_disk() const;
  /// Moves it out of the way, and says where to.
  [[nodiscard]] std::string shelve_pending() const;

  const compiler::Specification& spec_;
  /// By which inputs are written and read.
  compiler::Specification designed_;
  AnyPlant plant_;
  const RunOptions& options_;
  std::optional<RunFolder> folder_;
  Index next_ = 1;
};

}  // namespace ltlpc::runtime
