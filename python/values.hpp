#pragma once

#include <pybind11/pybind11.h>

#include <deque>

#include "json.hpp"
#include "ltlpc/runtime/record_io.hpp"

namespace ltlpc::python {

namespace py = pybind11;

/// A byte that is not UTF-8, as in a file's name, is replaced.
[[nodiscard]] py::str to_text(std::string_view text);

/// A NumPy array that owns the rows.
[[nodiscard]] py::object to_array(Rows rows);

/// Objects and lists get these types. Matrices become arrays, which take their numbers away.
[[nodiscard]] py::object to_fields(cli::Json& value, py::handle object_type, py::handle list_type);

/// Keeps the cells that frames refer to.
class Tables {
 public:
  /// Of a Frame of _tables.py. An array is copied only if it has gaps in memory.
  [[nodiscard]] runtime::Frame view(py::handle frame);

 private:
  [[nodiscard]] std::span<const double> numbers(py::handle values);

  std::vector<py::object> arrays_;
  std::deque<std::vector<std::string>> texts_;
};

/// Raises the exception of _errors.py that stands for this one.
[[noreturn]] void raise_error(const std::exception& fault);

}  // namespace ltlpc::python
