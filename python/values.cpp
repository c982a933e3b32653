#include "values.hpp"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "commands.hpp"
#include "ltlpc/runtime/run.hpp"

namespace ltlpc::python {
namespace {

template <class Owner>
py::object array_over(Owner owner, const double* numbers, std::vector<Index> shape) {
  const py::capsule base(new Owner(std::move(owner)),
                         [](void* own) { delete static_cast<Owner*>(own); });
  return py::array_t<double>(std::move(shape), numbers, base);
}

template <class Kind>
const Kind* as(const std::exception& fault) {
  return dynamic_cast<const Kind*>(&fault);
}

const char* class_of(const std::exception& fault) {
  if (as<grammar::SourceError>(fault) != nullptr) return "SpecificationError";
  if (as<runtime::RecordError>(fault) != nullptr) return "RecordError";
  if (as<runtime::PlantError>(fault) != nullptr) return "PlantError";
  if (as<solver::LimitError>(fault) != nullptr) return "LimitError";
  if (as<std::invalid_argument>(fault) != nullptr) return "UsageError";
  if (as<std::system_error>(fault) != nullptr) return "FileError";
  return "Error";
}

}  // namespace

py::str to_text(std::string_view text) { return grammar::as_utf8(text); }

py::object to_array(Rows rows) {
  const double* numbers = rows.data();
  const std::vector shape{rows.rows(), rows.cols()};
  return array_over(std::move(rows), numbers, shape);
}

py::object to_fields(cli::Json& value, py::handle object_type, py::handle list_type) {
  if (value.is_binary()) {
    const auto rows = cli::rows_of(value);
    std::vector shape{rows.rows(), rows.cols()};
    if (cli::is_list(value)) shape.pop_back();
    return array_over(std::move(value), rows.data(), shape);
  }
  if (value.is_object()) {
    py::object fields = object_type();
    for (const auto& field : value.items())
      fields[to_text(field.key())] = to_fields(field.value(), object_type, list_type);
    return fields;
  }
  if (value.is_array()) {
    py::list entries = list_type();
    for (cli::Json& entry : value) entries.append(to_fields(entry, object_type, list_type));
    return entries;
  }
  if (value.is_string()) return to_text(value.get_ref<const std::string&>());
  if (value.is_boolean()) return py::bool_(value.get<bool>());
  if (value.is_number_integer()) return py::int_(value.get<std::int64_t>());
  if (value.is_number() && std::isfinite(value.get<double>()))
    return py::float_(value.get<double>());
  return py::none();
}

std::span<const double> Tables::numbers(py::handle values) {
  const auto array = values.cast<py::array_t<double, py::array::c_style>>();
  arrays_.push_back(array);
  return {array.data(), static_cast<std::size_t>(array.size())};
}

runtime::Frame Tables::view(py::handle frame) {
  runtime::Frame result;
  for (const py::handle column : frame.attr("columns")) {
    const auto [name, cells] = column.cast<std::pair<std::string, py::object>>();
    if (py::isinstance<py::list>(cells)) {
      result.columns.push_back({name, texts_.emplace_back(cells.cast<std::vector<std::string>>())});
    } else {
      result.columns.push_back({name, numbers(cells)});
    }
  }
  if (const py::object seconds = frame.attr("seconds"); !seconds.is_none())
    result.seconds = numbers(seconds);
  return result;
}

void raise_error(const std::exception& fault) {
  const py::object kind = py::module_::import("ltlpc._errors").attr(class_of(fault));
  const py::object error = kind(to_text(cli::message_of(fault)));
  if (const auto* source = as<grammar::SourceError>(fault)) {
    error.attr("line") = source->line();
    error.attr("column") = source->column();
  }
  if (const auto* system = as<std::system_error>(fault))
    error.attr("errno") = system->code().value();
  PyErr_SetObject(kind.ptr(), error.ptr());
  throw py::error_already_set();
}

}  // namespace ltlpc::python
