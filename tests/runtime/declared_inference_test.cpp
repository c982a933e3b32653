#include <doctest/doctest.h>
#include <fmt/format.h>

#include <Eigen/LU>
#include <cmath>
#include <random>

#include "ltlpc/runtime/summary.hpp"

using namespace ltlpc;
using compiler::parse_specification;
using compiler::Specification;
using runtime::infer;
using runtime::Record;

namespace {

/// The noise-free outputs from rest, by the model's equations.
Rows outputs_of(const Specification& spec, const Vector& theta, const Rows& inputs, Vector x = {}) {
  const compiler::Model& model = *spec.model;
  const Rows weights =
      theta.reshaped<Eigen::RowMajor>(model.outputs, model.parameters_per_output());
  const Matrix D = model.feedthrough ? *model.feedthrough
                                     : Matrix(weights.middleCols(model.states(), model.inputs()));
  const Vector offset = model.offset ? *model.offset : Vector(weights.rightCols(1));
  if (x.size() == 0) x.setZero(model.states());
  Rows outputs(inputs.rows(), model.outputs);
  for (Index t = 0; t < inputs.rows(); ++t) {
    Vector v = Vector::Zero(model.inputs());
    if (t >= model.delay) v = inputs.row(t - model.delay).transpose() - spec.rest();
    outputs.row(t) = weights.leftCols(model.states()) * x + D * v + offset;
    x = model.basis.A * x + model.basis.B * v;
  }
  return outputs;
}

Rows normal_rows(Index rows, Index columns, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<> normal;
  return Rows::NullaryExpr(rows, columns, [&] { return normal(random); });
}

struct Moments {
  Vector mean;
  Matrix covariance;
  double log_evidence = 0;
};

/// Bayes' rule one measurement at a time, which needs no inverse of the prior.
Moments one_by_one(const Specification& spec, std::span<const Record> records,
                   const Vector& variances) {
  const Index size = spec.prior->mean.size();
  Moments belief{spec.prior->mean, spec.prior->covariance()};
  for (const Record& record : records) {
    const Rows known = outputs_of(spec, Vector::Zero(size), record.inputs);
    Matrix design(known.size(), size);
    for (Index k = 0; k < size; ++k) {
      design.col(k) = (outputs_of(spec, Vector::Unit(size, k), record.inputs) - known)
                          .reshaped<Eigen::RowMajor>();
    }
    for (Index i = 0; i < known.size(); ++i) {
      const double error =
          record.outputs.data()[i] - known.data()[i] - design.row(i).dot(belief.mean);
      if (std::isnan(error)) continue;
      const Vector gain = belief.covariance * design.row(i).transpose();
      const double variance = variances[i % known.cols()] + design.row(i).dot(gain);
      belief.mean += gain * error / variance;
      belief.covariance -= gain * gain.transpose() / variance;
      belief.log_evidence -= (std::log(variance) + error * error / variance) / 2;
    }
  }
  return belief;
}

void check_equation_8(const Specification& spec, std::span<const Record> records) {
  const Moments expected = one_by_one(spec, records, *spec.noise->variance);
  const solver::Gaussian found = infer(spec, records).parameters();
  CHECK((found.mean - expected.mean).norm() < 1e-8);
  CHECK((found.covariance() - expected.covariance).norm() < 1e-8 * expected.covariance.norm());
}

const std::string one_by_one_signals = "input u in [-1, 1]\noutput y\nproperty p = X y <= 1\n";

}  // namespace

TEST_CASE("with everything declared the posterior is equation (8)") {
  unsigned seed = 0;
  for (const char* model :
       {"laguerre(3, 0.6)", "fir(4, delay = 3, offset = true)",
        "kautz(2, 0.9, 0.5, feedthrough = true, offset = [2, -1])",
        "state_space([1, 0.1; 0, 0.5], [0, 1; 1, 0], delay = 1, feedthrough = [1, 2; 3, 4], "
        "offset = true)"}) {
    Specification spec = parse_specification(fmt::format(
        "model {}\ninput a in [0, 4] rest 1\ninput b in [-1, 1]\noutput y\noutput z\n"
        "prior normal(0.3, 2)\nnoise white([0.5, 2])\nrecords(start = rest)\nproperty p = X y <= 1",
        model));
    std::vector<Record> records;
    for (const Index rows : {1, 30, 300}) {
      records.push_back({normal_rows(rows, 2, ++seed), normal_rows(rows, 2, ++seed)});
    }
    records[1].outputs(0, 0) = records[2].outputs(256, 1) = std::nan("");
    CAPTURE(model);
    check_equation_8(spec, records);
    CHECK(infer(spec, records).blocks.size() == 2);

    // A singular prior that ties the outputs, and fixes one parameter.
    spec.prior->factor = normal_rows(spec.model->parameters(), 3, ++seed);
    spec.prior->factor.row(1).setZero();
    check_equation_8(spec, records);
    const runtime::Posterior tied = infer(spec, records);
    CHECK(tied.blocks.size() == 1);
    CHECK(tied.parameters().mean[1] == 0.3);
    CHECK(tied.parameters().factor.row(1).isZero(0));

    spec.prior->factor.resize(spec.model->parameters(), 0);
    CHECK(infer(spec, records).parameters().mean == spec.prior->mean);
  }
}

TEST_CASE("a record long enough to be split gives the same posterior, on any number of threads") {
  const Specification spec =
      parse_specification(one_by_one_signals +
                          "model laguerre(1, 0.99, delay = 2)\nprior normal(0, 1)\n"
                          "noise white(0.5)\nrecords(start = rest)");
  const Record record{normal_rows(140000, 1, 1), normal_rows(140000, 1, 2)};
  check_equation_8(spec, {&record, 1});
  CHECK(infer(spec, {&record, 1}, {.threads = 1}).parameters().mean ==
        infer(spec, {&record, 1}, {.threads = 2}).parameters().mean);
}

TEST_CASE("an unknown noise level is integrated out") {
  const Specification spec = parse_specification(
      one_by_one_signals +
      "model laguerre(2, 0.4)\nprior normal(0.5, 0.2)\nnoise white()\nrecords(start = rest)");
  Record record{normal_rows(25, 1, 3)};
  record.outputs = outputs_of(spec, Vector{{1, -0.2}}, record.inputs) + normal_rows(25, 1, 4);
  double total = 0;
  Vector first = Vector::Zero(2);
  Matrix second = Matrix::Zero(2, 2);
  for (int step = -60; step <= 60; ++step) {
    const Moments given =
        one_by_one(spec, {&record, 1}, Vector::Constant(1, std::exp(step / 20.0)));
    const double weight = std::exp(given.log_evidence);
    total += weight;
    first += weight * given.mean;
    second += weight * (given.covariance + given.mean * given.mean.transpose());
  }
  first /= total;
  const solver::Gaussian found = infer(spec, {&record, 1}).parameters();
  CHECK((found.mean - first).norm() < 1e-3);
  CHECK((found.covariance() - (second / total - first * first.transpose())).norm() < 3e-4);
}

TEST_CASE("huge levels cost no accuracy") {
  for (const char* prior : {"", "prior normal(0, [1, 1, 1e24])"}) {
    const Specification spec = parse_specification(
        fmt::format("{}model laguerre(2, 0.5, offset = true)\n{}", one_by_one_signals, prior));
    const Vector theta{{1, -0.5, 0}};
    const Rows moves = normal_rows(400, 1, 5);
    const Record small{moves, outputs_of(spec, theta, moves) + 0.01 * normal_rows(400, 1, 6)};
    const Record huge{small.inputs.array() + 1e7, small.outputs.array() + 1e9};
    const solver::Gaussian near = infer(spec, {&small, 1}).parameters();
    const solver::Gaussian far = infer(spec, {&huge, 1}).parameters();
    CHECK((far.mean - near.mean).head(2).norm() < 1e-6);
    CHECK((far.mean - theta).head(2).norm() < 3e-3);
    CHECK(far.covariance()(0, 0) / near.covariance()(0, 0) == doctest::Approx(1).epsilon(1e-3));
    // Each Laguerre state's gain is sqrt((1 + a) / (1 - a)).
    CHECK(far.mean[2] + 1e7 * std::sqrt(3.0) * far.mean.head(2).sum() ==
          doctest::Approx(1e9).epsilon(1e-11));
  }
}

TEST_CASE("unknown starts are learned, after every gap") {
  for (const char* prior : {"", "prior normal(0, 1)"}) {
    const Specification spec = parse_specification(
        fmt::format("{}model laguerre(2, 0.9, delay = 2, feedthrough = 0.5, offset = true)\n{}",
                    one_by_one_signals, prior));
    const Vector theta{{1, -0.5, 0.7}};
    Record record{normal_rows(600, 1, 7), Rows(600, 1)};
    for (Index row = 0; row < 600; row += 30) {
      if (row > 0) record.breaks.push_back(row);
      record.outputs.middleRows(row, 30) = outputs_of(
          spec, theta, record.inputs.middleRows(row, 30), 3 * normal_rows(2, 1, unsigned(row)));
    }
    const Rows clean = record.outputs;
    record.outputs += 0.01 * normal_rows(600, 1, 8);
    record.outputs(100, 0) = std::nan("");
    const runtime::Posterior posterior = infer(spec, {&record, 1});
    CHECK((posterior.parameters().mean - theta).norm() < 0.01);
    CHECK(std::sqrt(posterior.noise[0].variance) == doctest::Approx(0.01).scale(0).epsilon(0.1));

    const runtime::FittedRecord fitted = runtime::fitted_record(spec, posterior, record);
    const Rows errors = fitted.outputs - clean;
    CHECK(errors.array().isNaN().count() == 2 * 20);
    CHECK(errors.cwiseAbs().maxCoeff<Eigen::PropagateNumbers>() < 0.1);
    CHECK(fitted.residuals.array().isNaN().count() == 2 * 20 + 1);
  }
}

TEST_CASE("a noise-free record gives the plant") {
  const Specification spec = parse_specification(one_by_one_signals + "model kautz(2, 0.8, 1)");
  Record record{normal_rows(200, 1, 9)};
  record.outputs = outputs_of(spec, Vector{{2, 3}}, record.inputs);
  const solver::Gaussian found = infer(spec, {&record, 1}).parameters();
  CHECK((found.mean - Vector{{2, 3}}).norm() < 1e-7);
  CHECK(found.factor.norm() < 1e-6);
}

TEST_CASE("a step response's band is that of the prior") {
  const Specification spec = parse_specification(
      one_by_one_signals +
      "model fir(2, delay = 1, feedthrough = true)\nprior normal([1, 2, 4], 1)");
  const Rows band = runtime::step_response(infer(spec, {}), 0, 0, 5);
  const Vector means{{0, 4, 5, 7, 7}};
  const Vector deviations = Vector{{0, 1, 2, 3, 3}}.cwiseSqrt();
  CHECK((band.col(1) - means).norm() < 1e-6);
  CHECK((band.col(2) - means - 1.6448536 * deviations).norm() < 1e-6);
  CHECK((band.col(0) - means + 1.6448536 * deviations).norm() < 1e-6);
}
