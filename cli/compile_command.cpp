#include "compiled.hpp"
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

void plot(const Job& job, std::span<const Compiled> results) {
  std::vector<Chart> charts;
  for (const Compiled& result : results) {
    std::ranges::move(set_charts(job.spec, result.property, result.set),
                      std::back_inserter(charts));
  }
  emit(job.arguments.plot, sheet(charts, charts.size() == 4 ? 2 : 3));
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

int compile_command(const Job& job) {
  check_format(job);
  std::vector<Compiled> results;
  for (const compiler::Property& property : job.spec.properties) {
    results.push_back(compile(job, property));
  }
  emit(job.arguments.output, [&](std::ostream& out) {
    if (job.arguments.format == "ine") return write_ine(out, job, results.front().rows());
    if (job.arguments.format == "ext") return write_ext(out, job, *results.front().set.generators);
    (job.arguments.json() ? write_json : write_text)(out, job, results);
  });
  if (!job.arguments.plot.empty()) plot(job, results);
  return 0;
}

}  // namespace ltlpc::cli
