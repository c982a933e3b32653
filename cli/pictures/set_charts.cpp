#include "pictures/set_charts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/solver/slice.hpp"

namespace ltlpc::cli {
namespace {

using solver::Plane;

constexpr double chart_width = 380;
constexpr double chart_height = 360;

/// Every pair of a few parameters; of more, neighbours, until a page is full.
std::vector<Plane> planes_of(const std::vector<Index>& axes) {
  constexpr std::size_t most = 6;
  if (axes.size() == 1) return {{axes[0], axes[0]}};
  std::vector<Plane> planes;
  for (std::size_t i = 0; i < axes.size(); i += axes.size() <= 4 ? 1 : 2) {
    for (std::size_t j = i + 1; j < axes.size() && (axes.size() <= 4 || j == i + 1); ++j)
      planes.push_back({axes[i], axes[j]});
  }
  if (axes.size() > 4 && axes.size() % 2 == 1) planes.push_back({axes.front(), axes.back()});
  // The last parameters are the feed-through and the offset, which a reader looks for.
  if (planes.size() > most) planes.erase(planes.begin() + most - 1, planes.end() - 1);
  return planes;
}

/// The parameters that a set depends on, and that may vary; if there are too few, others too.
std::vector<Index> telling_axes(const solver::SupportSet& set, const Vector& freedom) {
  const Vector weights = set.rows.cwiseAbs().transpose() * Vector::Ones(set.rows.rows());
  std::vector<Index> axes;
  for (Index i = 0; i < weights.size(); ++i) {
    if (weights[i] > 0 && freedom[i] > 0) axes.push_back(i);
  }
  for (Index i = 0; i < weights.size() && axes.size() < 2; ++i) {
    if (weights[i] == 0 || freedom[i] == 0) axes.push_back(i);
  }
  std::ranges::sort(axes);
  return axes;
}

/// "theta3 = 0, theta4 = 1.5", where that is short.
std::string held_at(const std::vector<std::string>& names, const Vector& point, Plane plane) {
  std::vector<std::string> held;
  std::vector<std::string> not_zero;
  for (Index i = 0; i < point.size(); ++i) {
    if (i == plane[0] || i == plane[1]) continue;
    held.push_back(fmt::format("{} = {:.5g}", names[i], point[i]));
    if (point[i] != 0) not_zero.push_back(held.back());
  }
  if (held.size() <= 2) return fmt::format("{}", fmt::join(held, ", "));
  if (not_zero.empty()) return "the others at 0";
  return fmt::format("{}{}", fmt::join(not_zero, ", "),
                     not_zero.size() < held.size() ? ", others 0" : "");
}

Chart slice_chart(std::string title, const std::vector<std::string>& names, Plane plane,
                  const solver::Slice& slice, std::string_view if_empty) {
  const bool line = plane[0] == plane[1];
  Chart chart(std::move(title), {names[plane[0]], slice.lower[0], slice.upper[0]},
              {line ? "" : names[plane[1]], slice.lower[1], slice.upper[1], false, !line},
              chart_width, chart_height);
  chart.area(slice.corners, {colour::green, slice.unbounded ? "holds (unbounded)" : "holds", 2});
  if (slice.corners.rows() == 0) chart.notice(if_empty);
  return chart;
}

}  // namespace

std::vector<Chart> set_charts(const compiler::Specification& spec,
                              const compiler::Property& property,
                              const solver::Description& described) {
  const std::vector<std::string> names = spec.parameter_names();
  if (described.kind == solver::SetKind::empty) {
    const solver::Slice nothing{-Vector::Ones(2), Vector::Ones(2), {}};
    return {slice_chart(property.name, names, {0, names.size() > 1 ? 1 : 0}, nothing,
                        "Empty: no parameters satisfy it")};
  }
  const solver::SupportSet set = compiler::parameter_set(spec, property);
  const Vector inside = solver::central_point(described.inequalities);
  std::vector<Chart> charts;
  for (const Plane plane : planes_of(telling_axes(set, Vector::Ones(inside.size())))) {
    const std::string title =
        names.size() > 2 ? fmt::format("{}: {}", property.name, held_at(names, inside, plane))
                         : property.name;
    charts.push_back(
        slice_chart(title, names, plane, solver::slice(set, inside, plane), "Too thin to draw"));
  }
  return charts;
}

std::vector<Chart> posterior_charts(const compiler::Specification& spec,
                                    const compiler::Property& property,
                                    const solver::Gaussian& posterior) {
  const std::vector<std::string> names = spec.parameter_names();
  const solver::SupportSet set = compiler::parameter_set(spec, property);
  std::vector<Chart> charts;
  for (const Plane plane : planes_of(telling_axes(set, posterior.factor.rowwise().norm()))) {
    const Rows outer = solver::contour(posterior, plane, 0.99);
    const std::string title = plane[0] == plane[1]
                                  ? names[plane[0]]
                                  : fmt::format("{} and {}", names[plane[0]], names[plane[1]]);
    const auto draw = [&](const std::string& heading, const solver::Slice& slice,
                          std::string_view if_empty) {
      Chart& chart = charts.emplace_back(slice_chart(heading, names, plane, slice, if_empty));
      chart.outline(solver::contour(posterior, plane, 0.5), {colour::blue, "50%", 1.8});
      chart.outline(outer, {colour::blue, "99%", 1.2, "3 3"});
      chart.dots(outer.colwise().mean(), {colour::blue});
    };
    const solver::Slice whole = solver::slice(set, posterior.mean, plane, outer);
    draw(title, whole, "It holds nowhere in this slice");
    const Vector window = whole.upper - whole.lower;
    const double share = (outer.colwise().maxCoeff() - outer.colwise().minCoeff())
                             .transpose()
                             .cwiseQuotient(window)
                             .maxCoeff();
    if (share > 1e-9 && share < 0.15) {
      const Vector centre = outer.colwise().mean();
      draw(title + ", close up",
           solver::slice(set, posterior.mean, plane, centre - 1.5 * share * window,
                         centre + 1.5 * share * window),
           "");
    }
  }
  return charts;
}

}  // namespace ltlpc::cli
