#include "compiled.hpp"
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
  constexpr Index piece = 1024;
  std::vector<fmt::memory_buffer> texts(std::min<Index>(16, (count + piece - 1) / piece));
  for (Index first = 0; first < count; first += std::ssize(texts) * piece) {
    job.execution.for_each(texts.size(), [&](std::size_t t) {
      const Index begin = first + static_cast<Index>(t) * piece;
      texts[t].clear();
      for (Index i = begin; i < std::min(begin + piece, count); ++i) line(i, texts[t]);
    });
    for (const fmt::memory_buffer& text : texts) out.write(text.data(), std::ssize(text));
    if (!out) return;
  }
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
