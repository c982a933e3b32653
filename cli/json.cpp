#include "json.hpp"

#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::cli {

std::string dump(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json json_list(const Vector& values) { return std::vector<double>(values.begin(), values.end()); }

Json json_rows(const Rows& rows) {
  Json list = Json::array();
  for (const auto& row : rows.rowwise()) list.push_back(json_list(row));
  return list;
}

Json json_number(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json json_reason(std::optional<runtime::Cause> reason) {
  return reason ? Json(wording::code(*reason)) : Json();
}

Json json_witness(const compiler::Witness& witness) {
  return {{"time", witness.time},
          {"when", witness.clock(witness.time)},
          {"comparison", witness.comparison},
          {"initial_state", json_list(witness.initial_state)},
          {"inputs", json_rows(witness.inputs)}};
}

}  // namespace ltlpc::cli
