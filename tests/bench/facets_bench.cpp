// The peers of `ltlpc compile`, for facets.py: facets_bench cdd|cdd-exact|qhull SPEC.
// SPEC has one input, symmetric about rest, and the property G[1,k] abs(y) <= limit.
// Prints the CPU seconds that the peer itself took, then its rows (h, b), one a line.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libqhull_r/libqhull_r.h>

#include <ctime>
#include <string>

#include "ltlpc/compiler/feasible_set.hpp"
#include "ltlpc/runtime/files.hpp"

#define GMPRATIONAL
// clang-format off
#include <cddlib/setoper.h>
#include <cddlib/cdd.h>
// clang-format on

namespace {

using namespace ltlpc;

struct Doubles {
  static constexpr auto create = ddf_CreateMatrix;
  static constexpr auto redundant = ddf_RedundantRowsViaShooting;
  static constexpr auto inequality = ddf_Inequality;
  static constexpr auto fine = ddf_NoError;
  static void set(myfloat entry, double value) { entry[0] = value; }
};

struct Rationals {
  static constexpr auto create = dd_CreateMatrix;
  static constexpr auto redundant = dd_RedundantRowsViaShooting;
  static constexpr auto inequality = dd_Inequality;
  static constexpr auto fine = dd_NoError;
  static void set(mytype entry, double value) { mpq_set_d(entry, value); }
};

/// Clarkson's method, on only the last `count` rows: those of one side at the last time, which
/// imply the others.
template <class Cdd>
Rows by_cddlib(const solver::Polyhedron& raw, Index count) {
  const Index n = raw.H.cols();
  Rows rows(count, n + 1);
  rows << raw.H.bottomRows(count), raw.b.tail(count);
  auto* table = Cdd::create(count, n + 1);
  table->representation = Cdd::inequality;
  for (Index i = 0; i < count; ++i) {
    Cdd::set(table->matrix[i][0], rows(i, n));
    for (Index k = 0; k < n; ++k) Cdd::set(table->matrix[i][k + 1], -rows(i, k));
  }
  auto error = Cdd::fine;
  const set_type redundant = Cdd::redundant(table, &error);
  if (error != Cdd::fine) throw std::runtime_error("cddlib gave up");
  std::vector<Index> kept;
  for (Index i = 0; i < count; ++i) {
    if (set_member(i + 1, redundant) == 0) kept.push_back(i);
  }
  return rows(kept, Eigen::indexing::all);
}

Rows hull(Rows points) {
  qhT state;
  qhT* qh = &state;
  qh_zero(qh, stderr);
  // SciPy's defaults, without the triangulation, which the vertices do not need.
  std::string options = points.cols() > 4 ? "qhull Qx" : "qhull";
  if (qh_new_qhull(qh, static_cast<int>(points.cols()), static_cast<int>(points.rows()),
                   points.data(), False, options.data(), nullptr, stderr) != 0) {
    throw std::runtime_error("Qhull gave up");
  }
  std::vector<Index> kept;
  for (vertexT* vertex = qh->vertex_list; vertex->next != nullptr; vertex = vertex->next) {
    kept.push_back(qh_pointid(qh, vertex->point));
  }
  qh_freeqhull(qh, qh_ALL);
  return points(kept, Eigen::indexing::all);
}

Rows by_qhull(const compiler::Specification& spec) {
  const compiler::Basis& basis = spec.model->basis;
  const compiler::Property& property = spec.properties[0];
  const Index n = basis.A.rows();
  Rows points = Rows::Zero(1, n);
  Vector step = spec.inputs[0].upper * basis.B.col(0);
  for (Index time = 1; time <= property.horizon; ++time, step = basis.A * step) {
    Rows moved(2 * points.rows(), n);
    moved << points.rowwise() + step.transpose(), points.rowwise() - step.transpose();
    points = time > n ? hull(moved) : moved;
  }
  Rows rows(points.rows(), n + 1);
  rows << points,
      Vector::Constant(points.rows(), property.nodes[property.convex[0].node].comparison.limit);
  return rows;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: facets_bench cdd|cdd-exact|qhull SPEC");
  const std::string peer = argv[1];
  const auto spec = compiler::parse_specification(runtime::read_file(argv[2], 1 << 20));
  solver::Polyhedron raw;
  if (peer != "qhull") raw = compiler::lemma4(spec, spec.properties[0]).inequalities;
  const Index last = Index{1} << spec.properties[0].horizon;
  dd_set_global_constants();
  const std::clock_t start = std::clock();
  const Rows rows = peer == "qhull" ? by_qhull(spec)
                    : peer == "cdd" ? by_cddlib<Doubles>(raw, last)
                                    : by_cddlib<Rationals>(raw, last);
  fmt::print("{}\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  for (const auto& row : rows.rowwise()) fmt::print("{}\n", fmt::join(row.begin(), row.end(), " "));
} catch (const std::exception& fault) {
  fmt::print(stderr, "{}\n", fault.what());
  return 1;
}
