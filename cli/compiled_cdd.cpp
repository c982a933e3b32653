#include <charconv>
#include <cmath>

#include "compiled.hpp"

// These files name nothing of the user's, since cddlib reads keywords even in comments.
namespace ltlpc::cli {
namespace {

/// The shortest decimal that reads back as this double, as a fraction.
void append_rational(double value, fmt::memory_buffer& text) {
  std::array<char, 400> buffer;
  char* end =
      std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::fixed).ptr;
  std::string digits(buffer.data(), end);
  const std::size_t point = digits.find('.');
  if (point != std::string::npos) {
    const std::size_t places = digits.erase(point, 1).size() - point;
    digits = digits.substr(digits.find_first_not_of('0')) + "/1" + std::string(places, '0');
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

void begin(std::ostream& out, Index rows, Index dimension) {
  out << fmt::format("begin\n {} {} rational\n", rows, dimension + 1);
}

}  // namespace

void write_ine(std::ostream& out, const Job& job, const solver::Polyhedron& set) {
  if (set.b.size() == 0) return write_ine(out, job, {Rows::Zero(1, set.H.cols()), Vector::Ones(1)});
  out << "H-representation\n";
  begin(out, set.b.size(), set.H.cols());
  write_rows(out, job, set.H, -1, [&](Index i) { return set.b[i]; });
  out << "end\n";
}

void write_ext(std::ostream& out, const Job& job, const solver::Generators& set) {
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
