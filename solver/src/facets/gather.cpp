#include "facets/gather.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "exact/echelon.hpp"
#include "facets/image.hpp"

namespace ltlpc::solver::facets {

Shape::Shape(const Rows& vertices) {
  if (vertices.rows() > std::numeric_limits<Choice>::max()) {
    throw LimitError("a set of inputs or initial states has more than 65535 vertices");
  }
  Table<double> plain(0, vertices.cols());
  for (const auto& row : vertices.rowwise()) plain.append(std::vector(row.begin(), row.end()));
  vertices_ = {plain.map([](double x) { return Residue(x); }),
               plain.map([](double x) { return Ball(x); }),
               plain.map([](double x) { return Wide(x); })};
}

namespace {

/// The share of a chain, in every column, that its last steps may have and be left out.
constexpr double negligible = 1e-13;
/// A sum of higher rank has over 2^24 vertices, and no walk over facets ends in that dimension.
constexpr Index hopeless_rank = 25;

/// A summand, while it still refers to the entries of the SupportSet.
struct Piece {
  std::vector<Index> entries;
  Index shape = 0;
  /// Equal summands share it.
  std::uint64_t hash = 0;
  /// The largest constant among the vertices that are nothing but a constant.
  std::optional<double> constant;
};

/// The steps of a chain under one sign.
struct Run {
  std::vector<Piece> pieces;
  /// What the first j steps of the chain come to.
  struct Prefix {
    Index pieces = 0;
    std::uint64_t hash = 0;
    std::optional<double> constant = 0;
  };
  std::vector<Prefix> prefixes;
  /// The most pieces that a sum uses, and a hash of those.
  std::pair<Index, std::uint64_t> used;
};

struct Draft {
  Index fixed = 0;
  Index run = 0;
  Run::Prefix steps;
  std::vector<Piece> starts;
};

std::optional<double> operator+(std::optional<double> a, std::optional<double> b) {
  return a && b ? std::optional(*a + *b) : std::nullopt;
}

class Gatherer {
 public:
  Gatherer(const SupportSet& set, const PowerMap& map) : set_(set) {
    std::vector<Index> entries(set.rows.rows());
    std::ranges::iota(entries, 0);
    residues_ = image<Residue>(set, map, entries);
    estimates_ = image<Magnitude>(set, map, entries);
    for (const Polytope::Factor& factor : set.step_set.factors) add_shape(factor.vertices);
    for (const Polytope::Factor& factor : set.step_set.factors) {
      add_shape(-factor.vertices.colwise().reverse());
    }
    for (const Polytope::Factor& factor : set.start_set.factors) add_shape(factor.vertices);
  }

  /// False if a strict bound has the row 0 < 0.
  bool add(const SupportSet::Chain& chain) {
    if (chain.bounds.empty()) return true;
    const Index length = chain.bounds.back().length;
    const Index cut = significant_steps(chain.first_row, length);
    const Index up = std::ssize(runs_);
    runs_.push_back(make_run(chain.first_row, length, 1));
    runs_.push_back(make_run(chain.first_row, length, -1));
    return std::ranges::all_of(chain.bounds, [&](const SupportSet::Bound& bound) {
      return add(bound, bound.sign > 0 ? up : up + 1, cut);
    });
  }

  Sums finish(Index max_facets) && {
    std::vector<Draft> drafts;
    for (auto& [key, draft] : drafts_) {
      auto& used = runs_[draft.run].used;
      used = std::max(used, {draft.steps.pieces, draft.steps.hash});
      drafts.push_back(std::move(draft));
    }
    std::ranges::stable_sort(drafts, {}, [&](const Draft& draft) {
      const Index run = draft.steps.pieces > 0 ? draft.run : -1;
      return std::tuple(run < 0 ? 0 : runs_[run].used.second, run, draft.steps.pieces);
    });
    result_.entries = {-1};
    result_.sums = {Sum{.fixed = Sums::horizon}};
    std::map<Index, Index> first_steps;
    for (const Draft& draft : drafts) {
      const Run& run = runs_[draft.run];
      if (draft.steps.pieces > 0 && !first_steps.contains(draft.run)) {
        first_steps[draft.run] = place(std::span(run.pieces).first(run.used.first), max_facets);
      }
      result_.sums.push_back({.fixed = place({draft.fixed}),
                              .first_step = draft.steps.pieces > 0 ? first_steps[draft.run] : -1,
                              .steps = draft.steps.pieces,
                              .first_start = place(draft.starts, max_facets),
                              .starts = std::ssize(draft.starts)});
      const Index steps = std::max(draft.steps.pieces, std::ssize(draft.starts));
      result_.most_terms = std::max(
          result_.most_terms, 1 + steps * set_.step_set.dimension() + set_.start_set.dimension());
    }
    return std::move(result_);
  }

 private:
  void add_shape(const Rows& vertices) {
    result_.shapes.emplace_back(vertices);
    outlines_.push_back(vertices);
  }

  [[nodiscard]] std::vector<Residue> vertex(const Piece& piece, Index index) const {
    const auto weights = result_.shapes[piece.shape].vertices<Residue>()[index];
    std::vector<Residue> row(residues_.columns());
    for (std::size_t k = 0; k < weights.size(); ++k) {
      exact::add_multiple(row, weights[k], residues_[piece.entries[k]]);
    }
    return row;
  }

  /// Appends the factors of a polytope that act on the entries from `first`, unless they are zero.
  void add_pieces(const Polytope& polytope, Index first_shape, Index first,
                  std::vector<Piece>& pieces) const {
    for (Index f = 0; f < std::ssize(polytope.factors); ++f) {
      Piece piece{polytope.factors[f].axes, first_shape + f};
      for (Index& entry : piece.entries) entry += first;
      const Rows& outline = outlines_[piece.shape];
      bool zero = true;
      for (Index v = 0; v < outline.rows(); ++v) {
        const std::vector<Residue> row = vertex(piece, v);
        zero = zero && exact::all_zero(row);
        piece.hash += exact::scramble(exact::fingerprint(row).bits());
        if (exact::leading(row) + 1 < std::ssize(row)) continue;
        double constant = 0;
        for (Index k = 0; k < outline.cols(); ++k) {
          constant += outline(v, k) * estimates_[piece.entries[k]].back().value;
        }
        piece.constant = std::max(piece.constant, std::optional(constant));
      }
      piece.hash = exact::scramble(piece.hash);
      if (!zero) pieces.push_back(std::move(piece));
    }
  }

  [[nodiscard]] Run make_run(Index first_row, Index length, int sign) const {
    const Index first_shape = sign > 0 ? 0 : std::ssize(set_.step_set.factors);
    Run run{.prefixes = {Run::Prefix{}}};
    for (Index j = 0; j < length; ++j) {
      add_pieces(set_.step_set, first_shape, first_row + j * set_.step_set.dimension(), run.pieces);
      Run::Prefix next = run.prefixes.back();
      for (; next.pieces < std::ssize(run.pieces); ++next.pieces) {
        next.hash += run.pieces[next.pieces].hash;
        next.constant = next.constant + run.pieces[next.pieces].constant;
      }
      run.prefixes.push_back(next);
    }
    return run;
  }

  /// The number of steps after which the rest is negligible, for each input in each column.
  [[nodiscard]] Index significant_steps(Index first_row, Index length) const {
    const Index width = set_.step_set.dimension();
    Index needed = 0;
    for (Index axis = 0; axis < width; ++axis) {
      for (Index column = 0; column < estimates_.columns(); ++column) {
        const auto size = [&](Index j) {
          return std::abs(estimates_(first_row + j * width + axis, column).value);
        };
        double whole = 0;
        Index first = length;
        for (Index j = length - 1; j >= 0; --j) {
          whole += size(j);
          if (size(j) != 0) first = j;
        }
        if (!std::isfinite(whole)) return length;
        if (whole == 0) continue;
        Index last = length;
        for (double tail = size(last - 1); tail < negligible * whole;) tail += size(--last - 1);
        // So many steps keep the rank, by Cayley and Hamilton.
        needed = std::max({needed, last, first + estimates_.columns()});
      }
    }
    return needed == 0 ? length : std::min(needed, length);
  }

  bool add(const SupportSet::Bound& bound, Index run, Index cut) {
    Draft draft{bound.fixed, run, runs_[run].prefixes[bound.length]};
    add_pieces(set_.start_set, 2 * std::ssize(set_.step_set.factors), bound.fixed + 1,
               draft.starts);
    const std::span<const Residue> fixed = residues_[bound.fixed];
    if (bound.strict && exact::leading(fixed) + 1 >= std::ssize(fixed)) {
      std::optional<double> constant = draft.steps.constant + constant_of(draft);
      for (const Piece& piece : draft.starts) constant = constant + piece.constant;
      if (constant >= 0) return false;
    }
    if (!exact::all_zero(fixed)) {
      draft.steps = runs_[run].prefixes[std::min(bound.length, cut)];
    } else if (draft.starts.empty()) {
      // No step is negative, so their sum is at most 0 only if each is. However small, each counts.
      for (Index j = 0; j < draft.steps.pieces; ++j) {
        keep({bound.fixed, run, {}, {runs_[run].pieces[j]}});
      }
      return true;
    }
    keep(std::move(draft));
    return true;
  }

  [[nodiscard]] double constant_of(const Draft& draft) const {
    return estimates_[draft.fixed].back().value;
  }

  /// Of sums that differ only in their constant, keeps the tightest.
  void keep(Draft draft) {
    std::uint64_t hash = draft.steps.hash;
    for (const Piece& piece : draft.starts) hash += piece.hash;
    const auto slopes = residues_[draft.fixed].first(residues_.columns() - 1);
    const auto [kept, fresh] =
        drafts_.try_emplace({hash, exact::fingerprint(slopes).bits()}, draft);
    if (!fresh && constant_of(draft) > constant_of(kept->second)) kept->second = std::move(draft);
  }

  /// Gives entries adjacent rows of the table, and returns the first.
  Index place(const std::vector<Index>& entries) {
    const auto [found, fresh] = rows_.try_emplace(entries.front(), std::ssize(result_.entries));
    if (fresh) result_.entries.append_range(entries);
    return found->second;
  }

  /// Makes adjacent summands of pieces, and returns the first.
  Index place(std::span<const Piece> pieces, Index max_facets) {
    if (std::ssize(pieces) >= hopeless_rank) check_rank(pieces, max_facets);
    const Index first = std::ssize(result_.summands);
    for (const Piece& piece : pieces)
      result_.summands.push_back({place(piece.entries), piece.shape});
    return first;
  }

  /// A sum with r independent edges from different summands has at least 2^r vertices. This refuses
  /// large models before any wide arithmetic is spent on them.
  void check_rank(std::span<const Piece> pieces, Index max_facets) const {
    exact::Echelon<Residue> span(residues_.columns());
    for (const Piece& piece : pieces) {
      std::vector<Residue> edge = vertex(piece, outlines_[piece.shape].rows() - 1);
      exact::add_multiple(edge, Residue(-1.0), vertex(piece, 0));
      span.add(edge);
      if (span.rank() >= hopeless_rank &&
          std::ldexp(1.0, static_cast<int>(span.rank())) > static_cast<double>(max_facets)) {
        throw LimitError(fmt::format(
            "one comparison alone has at least 2^{} facets, past the limit of {} (--max-facets)",
            span.rank(), max_facets));
      }
    }
  }

  const SupportSet& set_;
  Table<Residue> residues_;
  Table<Magnitude> estimates_;
  /// The doubles behind result_.shapes: the factors of the steps, those negated, those of the
  /// start.
  std::vector<Rows> outlines_;
  std::vector<Run> runs_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Draft> drafts_;
  std::map<Index, Index> rows_;
  Sums result_;
};

}  // namespace

std::optional<Sums> gather(const SupportSet& set, const PowerMap& map, Index max_facets) {
  Gatherer gatherer(set, map);
  for (const SupportSet::Chain& chain : set.chains) {
    if (!gatherer.add(chain)) return std::nullopt;
  }
  return std::move(gatherer).finish(max_facets);
}

}  // namespace ltlpc::solver::facets
