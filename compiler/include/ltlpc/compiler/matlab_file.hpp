#pragma once

#include <Eigen/SparseCore>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

/// The real matrices of a MATLAB file. Each call throws std::runtime_error, with a message that
/// leaves out the file's name, if the file is of another kind or is damaged.
class MatlabFile {
 public:
  struct Variable {
    /// A structure's field is named as in `run.speed`.
    std::string name;
    Index rows = 0;
    Index columns = 0;
    bool is_sparse = false;
  };

  /// Reads only the names and sizes, so that the caller can refuse what is too large.
  explicit MatlabFile(const std::filesystem::path& file);
  ~MatlabFile();

  /// In the file's order. Text, cells, complex numbers and arrays of higher rank are left out.
  [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }
  /// The values of variables()[number], however they are stored.
  [[nodiscard]] Matrix dense(std::size_t number) const;
  [[nodiscard]] Eigen::SparseMatrix<double> sparse(std::size_t number) const;

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
  std::vector<Variable> variables_;
};

}  // namespace ltlpc::compiler
