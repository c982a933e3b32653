#include <algorithm>
#include <cmath>
#include <set>

#include "assumptions.hpp"
#include "declarations.hpp"
#include "limits.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "obligations.hpp"
#include "physical/symbols.hpp"
#include "premises.hpp"
#include "wiring.hpp"

namespace ltlpc::compiler {
namespace {

using grammar::Statement;
using Keyword = Statement::Kind;

/// Turns statements into a Specification. Definitions are read in order; what depends on other
/// statements, wherever they stand, is finished afterwards.
class Reader {
 public:
  Reader(const grammar::SyntaxTree& tree, const ParseOptions& options, std::optional<double> period)
      : tree_(tree),
        options_(options),
        period_(period),
        reporter_(tree.source),
        scope_(tree.statements, reporter_),
        pool_(reporter_),
        evaluate_(scope_, pool_, reporter_, period),
        wiring_(spec_, scope_, evaluate_),
        symbols_(scope_, evaluate_, reporter_, spec_) {
    evaluate_.folder = options.folder;
  }

  Specification read() && {
    for (const Statement& statement : tree_.statements) read(statement);
    require(!spec_.inputs.empty() || scope_.has_initial(), "input", "input u in [-1, 1]");
    require(!spec_.outputs.empty(), "output", "output y");
    check_columns();
    read_model();
    read_declarations();
    if (!spec_.needs_period()) if_timed([&] { seen_ = &wiring_.connect(); });
    if (!spec_.needs_period()) {
      apply_assumptions(assumptions_, pool_, reporter_, *seen_);
      for (std::size_t i = 0; i < formulas_.size(); ++i) finish(spec_.properties[i], formulas_[i]);
    }
    std::move(wiring_).finish(tree_.source, pool_);
    if (spec_.loop && spec_.physical && spec_.physical->states() > max_states) {
      reporter_.fail(models_.front()->keyword, "in a loop, this passes the limit of {} states",
                     max_states);
    }
    return std::move(spec_);
  }

 private:
  /// Does a step that may count a duration in samples, or notes that there is no period to do it
  /// by.
  template <class Step>
  void if_timed(const Step& step) {
    try {
      step();
    } catch (const Evaluator::NoPeriod& missing) {
      if (!spec_.needs_period()) spec_.untimed = missing.duration;
    }
  }

  void read(const Statement& statement) {
    if (statement.kind == Keyword::property) {
      spec_.properties.push_back({.name = statement.name,
                                  .span = statement.name_span,
                                  .definition = statement.value.span});
    }
    switch (statement.kind) {
      case Keyword::input:
      case Keyword::setpoint:
      case Keyword::disturbance:
        return wiring_.add_signal(statement);
      case Keyword::tunable:
        return wiring_.add_tunable(statement, set_number(statement));
      case Keyword::controller:
        return;
      case Keyword::output:
        return spec_.outputs.push_back(declared::output(statement, evaluate_));
      case Keyword::constant:
      case Keyword::parameter:
        return symbols_.define(statement, set_value(options_, statement.name));
      case Keyword::assume:
      case Keyword::signal:
      case Keyword::atom:
      case Keyword::property:
        if (!spec_.needs_period()) if_timed([&] { define(statement); });
        return;
      case Keyword::model:
      case Keyword::equation:
        if (!models_.empty() &&
            (statement.kind == Keyword::model || models_[0]->kind == Keyword::model))
          reporter_.fail(statement.keyword, "there is already a `model` statement; keep only one");
        return models_.push_back(&statement);
      default:
        if (!declarations_.emplace(statement.kind, &statement).second) {
          reporter_.fail(statement.keyword, "there is already a `{}` statement; keep only one",
                         tree_.source.excerpt(statement.keyword));
        }
    }
  }

  [[nodiscard]] std::optional<Form> set_number(const Statement& statement) const {
    const std::optional<Value> value = set_value(options_, statement.name);
    if (value && !std::holds_alternative<Form>(*value))
      reporter_.fail(statement.name_span, "the value that is set for this must be one number");
    return value ? std::optional(std::get<Form>(*value)) : std::nullopt;
  }

  void define(const Statement& statement) {
    if (statement.kind == Keyword::signal)
      return scope_.define(statement.name, evaluate_.form(statement.value));
    evaluate_.take_unit();
    Formula formula = evaluate_.formula(statement.value);
    formula.unit = evaluate_.take_unit();
    if (statement.kind == Keyword::assume)
      return assumptions_.push_back({formula, statement.value.span});
    scope_.define(statement.name, formula);
    if (statement.kind == Keyword::property) {
      formulas_.push_back(formula);
    } else if (formula.temporal) {
      reporter_.fail(statement.value.span,
                     "an atom has no temporal operator; make this a `property`");
    }
  }

  void require(bool present, std::string_view what, std::string_view example) const {
    if (present) return;
    const std::size_t end = tree_.source.text.find_last_not_of(" \t\r\n") + 1;
    reporter_.fail({end, end}, "the specification has no {}; add one, such as `{}`", what, example);
  }

  void check_columns() const {
    std::set<Column> taken;
    const auto claim = [&](const Signal& signal) {
      if (signal.column != Column{} && !taken.insert(signal.column).second) {
        reporter_.fail(signal.span, "another signal has the same `from` column; give each its own");
      }
    };
    std::ranges::for_each(spec_.inputs, claim);
    std::ranges::for_each(spec_.outputs, claim);
    std::ranges::for_each(spec_.setpoints, claim);
  }

  /// A model that has theta and no parameter is a plain family.
  void read_model() {
    if (!spec_.parameters.empty() && declarations_.contains(Keyword::prior)) {
      reporter_.fail(
          declarations_[Keyword::prior]->keyword,
          "`prior` is for models whose unknowns are theta; a `parameter` is uniform over "
          "its range, so narrow that and remove this statement");
    }
    if (!models_.empty()) {
      if_timed([&] {
        spec_.physical = declared::model(models_, symbols_);
        spec_.linear = !spec_.physical;
      });
    }
    if (!spec_.parameters.empty() && (models_.empty() || spec_.linear)) {
      reporter_.fail(spec_.parameters[0].span,
                     "a parameter needs a model to stand in, such as `model y = K / (10 * s + 1) * "
                     "u`; add one, or make this a `const`");
    }
    if (spec_.physical && spec_.parameters.empty() && spec_.physical->has_theta())
      spec_.model = std::exchange(spec_.physical, nullptr)->family({});
  }

  void read_initial(const Statement& statement) {
    const Index states = spec_.model ? spec_.model->states() : spec_.physical->states();
    if (states == 0) {
      reporter_.fail(statement.keyword,
                     "a transfer function has no named states; declare a `state_space`, or remove "
                     "this statement");
    }
    solver::Polytope set = declared::initial(statement.value, states, evaluate_);
    const auto may_rest = [](const Input& input) {
      return input.lower <= input.rest && input.rest <= input.upper;
    };
    const bool at_rest = set.is_point() && set.farthest(Vector::Zero(states)).isZero(0) &&
                         !spec_.inputs.empty() && std::ranges::all_of(spec_.inputs, may_rest);
    spec_.declares_initial = true;
    if (!at_rest) spec_.initial_set = std::move(set);
  }

  void read_declarations() {
    const Index outputs = std::ssize(spec_.outputs);
    for (const auto& [kind, statement] : declarations_) {
      const grammar::Expression& call = statement->value;
      if ((kind == Keyword::initial || kind == Keyword::prior) && !spec_.declares_dynamics()) {
        if (spec_.needs_period()) continue;
        reporter_.fail(
            statement->keyword,
            "with {} there are no named parameters or states; declare the dynamics, as in "
            "`model laguerre(4, 0.5)`, or remove this statement",
            spec_.linear ? "`model linear`" : "no `model`");
      }
      if (kind == Keyword::initial) {
        read_initial(*statement);
      } else if (kind == Keyword::prior) {
        if (!spec_.model)
          reporter_.fail(
              statement->keyword,
              "this model has no theta for a `prior`; write what is unknown as a `parameter`");
        spec_.prior = declared::prior(call, spec_.model->parameters(), evaluate_);
      } else if (kind == Keyword::noise) {
        spec_.noise = declared::noise(call, outputs, evaluate_);
        spec_.coloured_noise = !spec_.noise;
      } else {
        spec_.records = declared::records(call, evaluate_);
      }
    }
  }

  /// 3·u ≥ 0.3 names the end 0.1 of a range, although the doubles differ by a rounding.
  void snap_to_range(Comparison& comparison) const {
    if (comparison.terms.size() != 1 || comparison.terms[0].kind != Term::Kind::input) return;
    const double coefficient = comparison.terms[0].coefficient;
    const Input& input = seen_->inputs[comparison.terms[0].signal];
    for (const double end : {input.lower, input.upper}) {
      const double value = coefficient * (end - input.rest);
      const double rounding =
          4e-16 * std::abs(coefficient) * (std::abs(end) + std::abs(input.rest));
      if (std::abs(comparison.limit - value) < rounding) comparison.limit = value;
    }
  }

  void finish(Property& property, Formula formula) {
    for (auto& [node, input_rests] : pool_.extract(formula, property.span)) {
      double at_rest = 0;
      for (const Term& term : input_rests)
        at_rest += term.coefficient * seen_->inputs[term.signal].rest;
      node.comparison.limit -= at_rest;
      if (!std::isfinite(node.comparison.limit)) {
        reporter_.fail(node.span, "this comparison overflows; use smaller numbers");
      }
      snap_to_range(node.comparison);
      property.nodes.push_back(std::move(node));
    }
    if (const grammar::TimeUnit* unit = formula.unit) {
      property.clock = {period_.value() / unit->in_seconds(1), std::string(unit->name)};
    }
    measure_reach(*seen_, property, reporter_);
    derive_obligations(*seen_, property, reporter_);
  }

  const grammar::SyntaxTree& tree_;
  const ParseOptions& options_;
  std::optional<double> period_;
  Reporter reporter_;
  Scope scope_;
  FormulaPool pool_;
  Evaluator evaluate_;
  Specification spec_;
  Wiring wiring_;
  Symbols symbols_;
  /// The signals that properties speak of.
  Specification* seen_ = nullptr;
  std::map<Keyword, const Statement*> declarations_;
  std::vector<const Statement*> models_;
  std::vector<Assumption> assumptions_;
  /// One for each property.
  std::vector<Formula> formulas_;
};

Specification read_source(grammar::Source source, ParseOptions options,
                          std::optional<double> period) {
  grammar::SyntaxTree tree = grammar::parse(std::move(source));
  check_set_names(options, tree.statements);
  Specification spec = Reader(tree, options, period).read();
  // The `records` statement may stand anywhere.
  if (spec.needs_period() && spec.records.sample_period())
    spec = Reader(tree, options, spec.records.sample_period()).read();
  spec.source = std::move(tree.source);
  spec.options = std::move(options);
  if (spec.needs_period()) return spec;
  for (const Property& property : spec.properties) check_premises(spec.seen(), property);
  return spec;
}

}  // namespace

Specification parse_specification(std::string text, std::string name, ParseOptions options) {
  return read_source({std::move(name), std::move(text)}, std::move(options), std::nullopt);
}

void Specification::require_period() const {
  if (!needs_period()) return;
  throw grammar::SourceError(source, untimed,
                             "this needs the sampling period; declare it, as in "
                             "`records(period = 0.1 s)`, or give records with a time column");
}

void Specification::set_period(std::optional<double> seconds) {
  if (!needs_period() || !seconds) return require_period();
  std::vector<std::string> names;
  for (const Property& property : properties) names.push_back(property.name);
  *this = read_source(source, options, seconds);
  keep_properties(names);
}

}  // namespace ltlpc::compiler
