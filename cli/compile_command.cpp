#include "compiled.hpp"
#include "json.hpp"
#include "ltlpc/runtime/files.hpp"
#include "pictures/set_charts.hpp"

namespace ltlpc::cli {
namespace {

Compiled compile(const Job& job, const compiler::Property& property) {
  const Arguments& arguments = job.arguments;
  try {
    Compiled result{property};
    if (arguments.raw) result.raw = compiler::lemma4(job.spec, property, arguments.max_facets);
    result.set =
        compiler::feasible_set(job.spec, property,
                               {.generators = arguments.vertices || arguments.format == "ext",
                                .max_facets = arguments.max_facets,
                                .tolerance = arguments.tolerance,
                                .execution = job.execution});
    return result;
  } catch (const solver::LimitError& limit) {
    throw grammar::SourceError(
        job.spec.source, property.span,
        fmt::format("{}; `ltlpc verify` and `ltlpc check` need no list of facets", limit.what()));
  }
}

void check_format(const Job& job) {
  const Arguments& arguments = job.arguments;
  if (arguments.format != "ine" && arguments.format != "ext") return;
  if (job.spec.properties.size() > 1) {
    throw std::invalid_argument(
        fmt::format("an .{} file holds one set; choose it with --property, such as --property {}",
                    arguments.format, job.spec.properties.front().name));
  }
  if (arguments.format == "ine" && arguments.vertices) {
    throw std::invalid_argument("an .ine file holds no vertices; use --format ext for them");
  }
}

Json json_sets(const compiler::Specification& spec, std::span<const Compiled> results) {
  Json properties;
  for (const Compiled& result : results) {
    Json entry{{"name", result.property.name}, {"kind", to_string(result.set.kind)}};
    // An object that grows copies its values.
    entry.get_ref<Json::object_t&>().reserve(8);
    if (const auto& raw = result.raw) {
      entry["lemma4"] = {{"N", json_rows(raw->N)},
                         {"K", json_rows(raw->K)},
                         {"D", json_rows(raw->D)},
                         {"b", json_list(raw->b)}};
    }
    if (const auto& generators = result.set.generators) {
      entry["vertices"] = json_rows(generators->vertices);
      entry["rays"] = json_rows(generators->rays);
      entry["lines"] = json_rows(generators->lines);
    }
    entry["H"] = json_rows(result.rows().H);
    entry["b"] = json_list(result.rows().b);
    properties.push_back(std::move(entry));
  }
  return {{"parameters", spec.parameter_names()}, {"properties", std::move(properties)}};
}

void plot(const Job& job, std::span<const Compiled> results) {
  std::vector<Chart> charts;
  for (const Compiled& result : results) {
    charts.append_range(set_charts(job.spec, result.property, result.set));
  }
  job.emit(job.arguments.plot, sheet(charts, charts.size() == 4 ? 2 : 3));
}

}  // namespace

void write_lines(std::ostream& out, const Job& job, Index count,
                 const std::function<void(Index, fmt::memory_buffer&)>& line) {
  const auto lines = [&](Index first, Index end) {
    fmt::memory_buffer text;
    for (Index i = first; i < end; ++i) line(i, text);
    return fmt::to_string(text);
  };
  runtime::write_lines(out, count, lines, job.execution);
}

int compile_command(Job& job) {
  check_format(job);
  const auto results = std::make_shared<std::vector<Compiled>>();
  for (const compiler::Property& property : job.spec.properties) {
    results->push_back(compile(job, property));
  }
  job.result.json = [&job, results] { return json_sets(job.spec, *results); };
  job.result.text = [&job, results](std::ostream& out) {
    const Compiled& first = results->front();
    if (job.arguments.format == "ine") return write_ine(out, job, first.rows());
    if (job.arguments.format == "ext") return write_ext(out, job, *first.set.generators);
    write_text(out, job, *results);
  };
  job.emit_result(job.arguments.output);
  if (!job.arguments.plot.empty()) plot(job, *results);
  return 0;
}

}  // namespace ltlpc::cli
