#include "support/convex_specs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

namespace ltlpc::testing {
namespace {

class SpecMaker {
 public:
  explicit SpecMaker(std::uint64_t seed) : random_(seed), plain_(seed % 2 == 0) {}

  ConvexSpec make() {
    ConvexSpec spec{model()};
    spec.plant += signals();
    spec.plant += initial();
    for (int count = 1 + below(3); count > 0; --count) spec.conjuncts.push_back(conjunct());
    return spec;
  }

 private:
  int below(int end) { return static_cast<int>(random_() % end); }
  std::string one_of(const std::vector<std::string>& choices) {
    return choices[below(static_cast<int>(choices.size()))];
  }
  double number() { return plain_ ? (below(5) - 2) / 2.0 : (below(2001) - 1000) / 1000.0; }

  std::string list(int length) {
    std::vector<double> values(length);
    for (double& value : values) value = number();
    return fmt::format("[{}]", fmt::join(values, ", "));
  }
  std::string matrix(int rows, int columns) {
    std::vector<std::string> lines(rows);
    for (std::string& line : lines) line = list(columns);
    return fmt::format("[{}]", fmt::join(lines, ", "));
  }

  std::string model() {
    inputs_ = below(4) == 0 ? 2 : 1;
    outputs_ = below(6) == 0 ? 2 : 1;
    const int order = 1 + below(inputs_ * outputs_ > 1 ? 2 : 4);
    std::string basis;
    if (inputs_ * outputs_ == 4 || below(2) == 0) {
      states_ = order;
      basis = "state_space(" + matrix(order, order);
      basis += ", " + matrix(order, inputs_);
    } else {
      states_ = order * inputs_;
      basis = one_of({fmt::format("fir({}", order), fmt::format("laguerre({}, 0.5", order),
                      fmt::format("laguerre({}, -0.3", order)});
    }
    if (below(5) == 0) basis += ", delay = 1";
    if (states_ * outputs_ < 4 && inputs_ * outputs_ == 1) {
      basis += one_of({"", "", "", ", feedthrough = true", ", feedthrough = 0.5"});
      basis += one_of({"", "", "", ", offset = true", ", offset = 0.25"});
    }
    return "model " + basis + ")\n";
  }

  std::string signals() {
    std::string text;
    for (int i = 0; i < inputs_; ++i) {
      text +=
          fmt::format("input u{} in {}\n", i,
                      one_of({"[-1, 1]", "[-1, 1]", "[0, 1]", "[-0.25, 0.5]", "[1, 4] rest 2"}));
    }
    if (inputs_ == 2 && !text.contains("rest")) {
      text += one_of({"", "assume u0 + u1 <= 0.5\n", "assume u0 <= u1\n", "assume u0 == u1\n"});
    }
    for (int o = 0; o < outputs_; ++o) text += fmt::format("output y{}\n", o);
    return text;
  }

  std::string initial() {
    const int kind = below(8);
    if (kind == 0) return "initial point(" + list(states_) + ")\n";
    if (kind == 1) return "initial hull(" + matrix(2 + below(3), states_) + ")\n";
    if (kind > 2) return "";
    std::vector<double> lower(states_);
    std::vector<double> upper(states_);
    for (int k = 0; k < states_; ++k) {
      lower[k] = number();
      upper[k] = lower[k] + (k < 2 ? below(3) : 0);
    }
    return fmt::format("initial box([{}], [{}])\n", fmt::join(lower, ", "), fmt::join(upper, ", "));
  }

  std::string conjunct() {
    const std::string y = fmt::format("y{}", below(outputs_));
    const std::string term =
        one_of({y, y, y, y, "3 * " + y, y + " - prev(" + y + ")", y + " - u0",
                y + " - rest(" + y + ")", y + " - 0.5 * prev(u0)", outputs_ > 1 ? "y0 - y1" : y});
    const std::string limit =
        one_of({"1", "1", "2", "3", "0.5", plain_ ? "0" : "1.7", plain_ ? "1.5" : "0.9"});
    const std::string body =
        below(25) == 0 ? term + " == " + limit
                       : one_of({"abs(" + term + ") <= " + limit, "abs(" + term + ") <= " + limit,
                                 term + " <= " + limit, term + " >= -" + limit,
                                 "-1 <= " + term + " <= " + limit});
    const int first = !term.contains("prev") ? below(2) : 1;
    const int last = 1 + below(inputs_ == 1 ? 5 : 2);
    return fmt::format("G[{},{}] ({})", below(3) == 0 ? last : first, last, body);
  }

  std::mt19937_64 random_;
  bool plain_;
  int inputs_ = 1;
  int outputs_ = 1;
  int states_ = 1;
};

}  // namespace

std::string ConvexSpec::text() const {
  return fmt::format("{}property p = {}\n", plant, fmt::join(conjuncts, " & "));
}

ConvexSpec random_convex_spec(std::uint64_t seed) { return SpecMaker(seed).make(); }

std::vector<Vector> corners(const solver::Polytope& set, Index dimension) {
  std::vector<Vector> points{Vector::Zero(dimension)};
  for (const solver::Polytope::Factor& factor : set.factors) {
    std::vector<Vector> more;
    for (Vector point : points) {
      for (Index v = 0; v < factor.vertices.rows(); ++v) {
        for (Index k = 0; k < factor.vertices.cols(); ++k)
          point[factor.axes[k]] = factor.vertices(v, k);
        more.push_back(point);
      }
    }
    points = std::move(more);
  }
  return points;
}

}  // namespace ltlpc::testing
