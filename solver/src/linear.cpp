#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

Vector AffineMap::operator()(const Vector& x) const { return linear * x + shift; }

}  // namespace ltlpc::solver
