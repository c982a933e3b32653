#include "scope.hpp"

#include <algorithm>

#include "limits.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::compiler {

using grammar::Statement;
using grammar::ticked;

Scope::Scope(const std::vector<Statement>& statements, Reporter& reporter) : reporter_(reporter) {
  using enum Statement::Kind;
  for (const Statement& statement : statements) {
    if (statement.kind == controller && !controllers_.emplace(statement.name, &statement).second) {
      reporter.fail(statement.name_span,
                    "{} already has a controller; add the two terms up in one statement",
                    ticked(statement.name));
    }
  }
  Index inputs = 0;
  Index outputs = 0;
  signals_ = std::ranges::count(statements, output, &Statement::kind);
  has_initial_ = std::ranges::contains(statements, initial, &Statement::kind);
  std::map<std::string, const Statement*> idle = controllers_;
  for (const Statement& statement : statements) {
    if (statement.name.empty() || statement.kind == controller || statement.kind == equation)
      continue;
    const auto [entry, fresh] = names_.try_emplace(statement.name);
    if (!fresh) {
      reporter.fail(statement.name_span, "{} is already defined; choose another name",
                    ticked(statement.name));
    }
    if (statement.kind == input && idle.erase(statement.name) > 0) {
      entry->second = Form::output(signals_++);
    } else if (statement.kind == input || statement.kind == setpoint ||
               statement.kind == disturbance) {
      entry->second = Form::input(inputs++);
    }
    if (statement.kind == output) entry->second = Form::output(outputs++);
    if (statement.kind == tunable) tunables_.insert(statement.name);
    if (std::max(inputs + std::ssize(controllers_) - std::ssize(idle), outputs) > max_signals) {
      reporter.fail(statement.name_span, "this passes the limit of {0} inputs and {0} outputs",
                    max_signals);
    }
  }
  if (idle.empty()) return;
  reporter.fail(idle.begin()->second->name_span,
                "a controller sets an `input`, and {} is none; for a cascade, put one `pid` inside "
                "another",
                ticked(idle.begin()->first));
}

const Statement* Scope::controller_of(const std::string& input) const {
  const auto entry = controllers_.find(input);
  return entry == controllers_.end() ? nullptr : entry->second;
}

void Scope::define(const std::string& name, Value value) { names_[name] = std::move(value); }

Value Scope::look_up(const grammar::Expression& name) const {
  const auto entry = names_.find(name.text);
  if (entry == names_.end()) {
    std::vector<std::string> known;
    for (const auto& [other, value] : names_) known.push_back(other);
    known.insert(known.end(), {"true", "false", "pi"});
    reporter_.fail(
        name.span, "unknown name {}; {}", ticked(name.text),
        grammar::suggest(name.text, known,
                         "declare it with `input`, `output`, `signal`, `const` or `atom`"));
  }
  if (for_models_.contains(name.text)) {
    reporter_.fail(name.span,
                   "{} may stand only in a model, being unknown or a very large matrix; use a "
                   "`const` with a plain value here",
                   ticked(name.text));
  }
  if (!entry->second) {
    reporter_.fail(name.span, "{} is used before it is defined; move its definition above this",
                   ticked(name.text));
  }
  if (const auto* array = std::get_if<Array>(&*entry->second)) {
    reporter_.spend(name.span, array->entries.size());
  }
  return *entry->second;
}

bool Scope::reads_signal(const grammar::Expression& expression, std::size_t from) const {
  if (expression.kind != grammar::Expression::Kind::name) {
    return expression.text != "rest" &&
           std::ranges::any_of(expression.operands,
                               [&](const auto& operand) { return reads_signal(operand, from); });
  }
  const auto entry = names_.find(expression.text);
  if (expression.span.begin < from || entry == names_.end() || !entry->second) return false;
  const auto* form = std::get_if<Form>(&*entry->second);
  return form != nullptr && !form->is_constant();
}

}  // namespace ltlpc::compiler
