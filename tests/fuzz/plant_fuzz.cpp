// Any bytes either give a plant that can be answered from, or a RecordError.
#include <cstdint>

#include "ltlpc/runtime/saved_plant.hpp"
#include "ltlpc/runtime/verify.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ltlpc;
  static const compiler::Specification spec =
      compiler::parse_specification("input u in [-1, 1] output y property p = G[0,9] y <= 9");
  try {
    const std::string text(data, data + size);
    std::ignore = runtime::decide(spec, runtime::open_plant(spec, text, "plant").plant);
  } catch (const runtime::RecordError&) {
    return 0;
  }
  return 0;
}
