// Any bytes either give a specification that can be lowered, or a located error.
#include <cstdint>
#include <cstdlib>

#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/compiler/quantity.hpp"
#include "ltlpc/solver/execution.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ltlpc;
  try {
    const compiler::Specification spec = compiler::parse_specification({data, data + size});
    for (const compiler::Property& property : spec.properties) {
      std::ignore = compiler::quantities(spec, property);
      // Larger jobs are right to take long.
      if (!spec.model || spec.model->parameters() > 12 || property.horizon > 100 ||
          property.is_endless())
        continue;
      std::ignore = solver::tightest(compiler::parameter_set(spec, property),
                                     Vector::Ones(spec.model->parameters()));
    }
  } catch (const grammar::SourceError& fault) {
    if (fault.line() == 0 || fault.column() > size + 1) std::abort();
  } catch (const solver::LimitError&) {
    return 0;
  }
  return 0;
}
