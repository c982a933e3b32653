#include <pybind11/stl.h>

#include "call.hpp"
#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/saved_plant.hpp"

namespace ltlpc::python {
namespace {

void save_plant(const std::string& file, const std::string& text) {
  try {
    const py::gil_scoped_release released;
    if (!runtime::is_saved_plant(file)) cli::protect_record({}, file);
    runtime::write_file(file, [&](std::ostream& out) { out << text; });
  } catch (const std::exception& fault) {
    raise_error(fault);
  }
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.attr("__version__") = LTLPC_VERSION;
  module.def("save_plant", save_plant);
  py::class_<Call>(module, "Call", py::module_local())
      .def(py::init<std::vector<std::string>, std::map<std::string, std::string>, py::dict>())
      .def("execute", &Call::execute)
      .def("fields", &Call::fields)
      .def("render", &Call::render)
      .def_readonly("exit_code", &Call::exit_code);
}

}  // namespace ltlpc::python
