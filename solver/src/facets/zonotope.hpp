#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "facets/cone.hpp"

namespace ltlpc::solver::facets {

/// The most cells that `planes` hyperplanes through the origin make in `rank` dimensions.
[[nodiscard]] double most_cells(Index planes, Index rank);

/// Receives the vertices of a zonotope in opposite pairs, each pair by its changes from the last.
class VertexVisitor {
 public:
  virtual ~VertexVisitor() = default;
  /// From now on summand j has this choice in the first of the pair, and the other in the second.
  virtual void choose(Index j, Choice choice) = 0;
  virtual void visit() = 0;
};

/// A sum of segments. Its vertices are the cells of the hyperplanes normal to them. Parallel
/// segments are merged, and the rest split into blocks with independent spans, whose cells
/// multiply.
class Zonotope {
 public:
  /// Whether no summand has more than two vertices.
  [[nodiscard]] static bool fits(const Sums& sums, const Sum& sum);

  Zonotope(const Cone& cone, Index sum);

  /// The choices of the segments that are zero or constant, which all vertices that matter share.
  [[nodiscard]] const Pick& base() const { return base_; }
  /// Whether base() is the only vertex. There are then no parts.
  [[nodiscard]] bool is_point() const { return blocks_.empty(); }

  /// At least the number of vertices, and equal to it when each block is in general position.
  [[nodiscard]] double most_vertices() const;
  /// The number of vertices; absent if counting them is more work than listing `limit` of them.
  [[nodiscard]] std::optional<double> count_vertices(Index limit) const;

  /// Lists the vertices in parts that threads may share out. Call prepare() first.
  void prepare();
  [[nodiscard]] Index parts() const;
  void visit(Index part, VertexVisitor& visitor) const;

 private:
  struct Segment {
    Index j = 0;
    /// Whether it points the way of its plane's first segment.
    bool along = true;
  };
  struct Block {
    /// For each plane, the segments normal to it.
    std::vector<std::vector<Segment>> planes;
    Index rank = 0;
    std::unique_ptr<exact::AdaptiveTable> normals;
    /// The sides of each cell, for every block but the first, which is the largest.
    std::vector<std::vector<char>> cells;
  };
  class Product;

  [[nodiscard]] std::vector<std::vector<Segment>> merge_parallel(const Cone& cone);
  void split(const Cone& cone, std::vector<std::vector<Segment>> planes);

  Pick base_;
  std::vector<Block> blocks_;
};

}  // namespace ltlpc::solver::facets
