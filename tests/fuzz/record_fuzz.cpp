// Any bytes either give a sound record, which reads back from its own CSV, or a RecordError.
#include <array>
#include <cstdint>
#include <cstdlib>

#include "ltlpc/runtime/record_io.hpp"

namespace {

using namespace ltlpc;

compiler::Specification spec_of(const std::string& signals) {
  return compiler::parse_specification(signals + " property p = true");
}

void require(bool condition) {
  if (!condition) std::abort();
}

void read(const compiler::Specification& spec, std::string_view text, runtime::Content content) {
  runtime::Record record;
  try {
    record = runtime::parse_record(spec, text, "r", content);
  } catch (const runtime::RecordError& fault) {
    return require(std::string_view(fault.what()).starts_with("r:"));
  }
  require(record.rows() > 0 && record.inputs.allFinite() && !record.outputs.array().isInf().any());
  require(!record.period || *record.period > 0);
  for (const Index row : record.breaks) require(row > 0 && row < record.rows());
  // A few rows far apart make a long grid, which is slow to write.
  if (record.rows() > 10'000) return;
  const std::string csv = runtime::to_csv(spec, record.inputs, record.outputs);
  const runtime::Record again = runtime::parse_record(spec, csv, "again", content);
  require(runtime::to_csv(spec, again.inputs, again.outputs) == csv);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::array specs{
      spec_of("input u in [0, 1] output y"),
      spec_of("input u in [0, 1] from 3 output y from 2 records(time = 1)"),
      spec_of("input u in [0, 1] from 'a (V)' input v in [0, 1] output y records(period = 1)"),
      spec_of("input u in [0, 1] output y records(resample = 2, start = rest)"),
      spec_of("input u in [0, 1] output y records(names = 'tag', values = 'value')")};
  const std::string text(data, data + size);
  read(specs[size % specs.size()], text,
       size % 4 == 0 ? runtime::Content::inputs : runtime::Content::inputs_and_outputs);
  return 0;
}
