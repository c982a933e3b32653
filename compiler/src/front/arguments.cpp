#include "arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::compiler {
namespace {

using grammar::Expression;

[[noreturn]] void unknown(const Expression& word, std::string_view what,
                          const std::vector<std::string>& known, const Reporter& reporter) {
  reporter.fail({word.span.begin, word.span.begin + word.text.size()}, "unknown {} {}; {}", what,
                grammar::ticked(word.text),
                grammar::suggest(word.text, known, "use " + grammar::alternatives(known)));
}

}  // namespace

Arguments::Arguments(const Expression& call, const std::vector<Signature>& signatures,
                     const Reporter& reporter) {
  const auto signature = std::ranges::find(signatures, call.text, &Signature::name);
  if (signature == signatures.end()) {
    for (const Signature& other : signatures) names_.push_back(other.name);
    unknown(call, "kind", names_, reporter);
  }
  names_ = signature->required;
  names_.append_range(signature->optional);
  values_.resize(names_.size());
  if (names_.empty() && !call.operands.empty()) {
    reporter.fail(call.operands.front().span, "`{}` takes no arguments; remove them", call.text);
  }
  for (std::size_t position = 0; position < call.operands.size(); ++position) {
    const Expression& argument = call.operands[position];
    const bool named = argument.kind == Expression::Kind::argument;
    const std::size_t slot =
        named ? std::ranges::find(names_, argument.text) - names_.begin() : position;
    if (slot >= names_.size()) {
      if (named) unknown(argument, "argument", names_, reporter);
      reporter.fail(argument.span,
                    "`{}` takes only ({}); write decimals with a point, and lists in []", call.text,
                    fmt::join(names_, ", "));
    }
    if (values_[slot] != nullptr) {
      reporter.fail(argument.span, "`{}` is given twice; remove one", names_[slot]);
    }
    values_[slot] = named ? &argument.operands.front() : &argument;
  }
  for (std::size_t slot = 0; slot < signature->required.size(); ++slot) {
    if (values_[slot] == nullptr) {
      reporter.fail(call.span, "`{}` is missing; write {}({})", names_[slot], call.text,
                    fmt::join(signature->required, ", "));
    }
  }
}

const Expression* Arguments::find(std::string_view name) const {
  return values_[std::ranges::find(names_, name) - names_.begin()];
}

bool is_word(const Expression* expression, std::string_view word) {
  return expression != nullptr && expression->kind == Expression::Kind::name &&
         expression->text == word;
}

}  // namespace ltlpc::compiler
