// The peers of `ltlpc compile`, for facets.py: facets_bench cdd|cdd-exact|qhull SPEC.
// SPEC has one input, symmetric about rest, and the property G[1,k] abs(y) <= limit.
// Prints the CPU seconds that the peer itself took, then its rows (h, b), one a line.

#include <fmt/format.h>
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

/// cddlib's double description method, from inequalities to vertices and back.
struct Doubles {
  static constexpr auto create = ddf_CreateMatrix;
  static constexpr auto inequality = ddf_Inequality;
  static void set(myfloat entry, double value) { entry[0] = value; }
  static double get(const myfloat entry) { return entry[0]; }
  static ddf_MatrixPtr convert(ddf_MatrixPtr table) {
    ddf_ErrorType error = ddf_NoError;
    ddf_PolyhedraPtr set = ddf_DDMatrix2Poly(table, &error);
    if (error != ddf_NoError) throw std::runtime_error("cddlib gave up");
    return ddf_CopyOutput(set);
  }
};

struct Rationals {
  static constexpr auto create = dd_CreateMatrix;
  static constexpr auto inequality = dd_Inequality;
  static void set(mytype entry, double value) { mpq_set_d(entry, value); }
  static double get(const mytype entry) { return mpq_get_d(entry); }
  static dd_MatrixPtr convert(dd_MatrixPtr table) {
    dd_ErrorType error = dd_NoError;
    dd_PolyhedraPtr set = dd_DDMatrix2Poly(table, &error);
    if (error != dd_NoError) throw std::runtime_error("cddlib gave up");
    return dd_CopyOutput(set);
  }
};

template <class Cdd>
Rows by_cddlib(const solver::Polyhedron& raw) {
  const Index n = raw.H.cols();
  auto* table = Cdd::create(raw.b.size(), n + 1);
  table->representation = Cdd::inequality;
  for (Index i = 0; i < raw.b.size(); ++i) {
    Cdd::set(table->matrix[i][0], raw.b[i]);
    for (Index k = 0; k < n; ++k) Cdd::set(table->matrix[i][k + 1], -raw.H(i, k));
  }
  table = Cdd::convert(Cdd::convert(table));
  Rows rows(table->rowsize, n + 1);
  for (Index i = 0; i < rows.rows(); ++i) {
    rows(i, n) = Cdd::get(table->matrix[i][0]);
    for (Index k = 0; k < n; ++k) rows(i, k) = -Cdd::get(table->matrix[i][k + 1]);
  }
  return rows;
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
  return points(kept, Eigen::all);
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
  dd_set_global_constants();
  const std::clock_t start = std::clock();
  const Rows rows = peer == "qhull" ? by_qhull(spec)
                    : peer == "cdd" ? by_cddlib<Doubles>(raw)
                                    : by_cddlib<Rationals>(raw);
  fmt::print("{}\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  for (const auto& row : rows.rowwise()) fmt::print("{}\n", fmt::join(row.begin(), row.end(), " "));
} catch (const std::exception& fault) {
  fmt::print(stderr, "{}\n", fault.what());
  return 1;
}
