#include <charconv>
#include <cmath>

#include "compiled.hpp"

// These files name nothing of the user's, since cddlib reads keywords even in comments.
namespace ltlpc::cli {
namespace {

/// cddlib's floating-point tools read each part of a fraction as a 64-bit integer.
constexpr double largest_part = 0x1p62;

/// A fraction that reads back as this double: the shortest decimal, if its parts are small enough.
/// Only below 2^-62 is a denominator too large for those tools, which then read about 1e-19.
void append_rational(double value, fmt::memory_buffer& text) {
  std::array<char, 400> buffer;
  char* end =
      std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::fixed).ptr;
  std::string digits(buffer.data(), end);
  const std::size_t point = digits.find('.');
  if (point != std::string::npos) {
    const std::size_t places = digits.erase(point, 1).size() - point;
    digits = digits.substr(digits.find_first_not_of('0')) + "/1" + std::string(places, '0');
    if (places > 18) {
      const long double numerator = std::max(1.0, std::floor(std::abs(value) * largest_part));
      digits = fmt::format("{:.0f}/{:.0f}", numerator, numerator / std::abs(value));
    }
  }
  fmt::format_to(std::back_inserter(text), " {}{}", value < 0 ? "-" : "", digits);
}

/// The lines `first(i), sign·rows(i, ...)`.
void write_rows(std::ostream& out, const Job& job, const Rows& rows, double sign,
                const std::function<double(Index)>& first) {
  write_lines(out, job, rows.rows(), [&](Index i, fmt::memory_buffer& text) {
    append_rational(first(i), text);
    for (const double x : rows.row(i)) append_rational(sign * x, text);
    text.push_back('\n');
  });
}

void require_readable(const auto&... parts) {
  if (((parts.array().abs() <= largest_part).all() && ...)) return;
  throw solver::LimitError(
      "a number passes the limit of 2^62 for cddlib's formats; choose larger units, or use "
      "--format json");
}

void begin(std::ostream& out, Index rows, Index dimension) {
  out << fmt::format("begin\n {} {} rational\n", rows, dimension + 1);
}

}  // namespace

void write_ine(std::ostream& out, const Job& job, const solver::Polyhedron& set) {
  if (set.b.size() == 0) return write_ine(out, job, {Rows::Zero(1, set.H.cols()), Vector::Ones(1)});
  require_readable(set.H, set.b);
  out << "H-representation\n";
  begin(out, set.b.size(), set.H.cols());
  write_rows(out, job, set.H, -1, [&](Index i) { return set.b[i]; });
  out << "end\n";
}

void write_ext(std::ostream& out, const Job& job, const solver::Generators& set) {
  require_readable(set.vertices, set.rays, set.lines);
  const Index before_lines = set.vertices.rows() + set.rays.rows();
  out << "V-representation\n";
  if (set.lines.rows() > 0) {
    out << "linearity " << set.lines.rows();
    for (Index i = 1; i <= set.lines.rows(); ++i) out << ' ' << before_lines + i;
    out << '\n';
  }
  begin(out, before_lines + set.lines.rows(), set.vertices.cols());
  write_rows(out, job, set.vertices, 1, [](Index) { return 1; });
  write_rows(out, job, set.rays, 1, [](Index) { return 0; });
  write_rows(out, job, set.lines, 1, [](Index) { return 0; });
  out << "end\n";
}

}  // namespace ltlpc::cli
