#include "bytes.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "fault.hpp"
#include "ltlpc/runtime/files.hpp"
#include "serial.hpp"

namespace ltlpc::runtime::reader {
namespace {

constexpr std::size_t head_bytes = 256 << 10;
constexpr double max_file_bytes = 8.0 * (1 << 30);
/// Measurements do not pack a hundredfold, so a file that does is refused once it grows past this.
constexpr double max_packing = 100;
constexpr double max_repetitive_bytes = 32 << 20;

void require_text(std::string_view head) {
  constexpr std::string_view unpack = "an archive; unpack it, or pack one CSV file with gzip";
  constexpr std::string_view sheet = "a spreadsheet or a zip archive; save the sheet as CSV";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> formats{
      {{"PK\3\4", sheet},
       {"\xD0\xCF\x11\xE0", sheet},
       {"BZh9", unpack},
       {"\xFD\x37zXZ", unpack},
       {"\x28\xB5\x2F\xFD", unpack},
       {"PAR1\x15", "a Parquet file; convert it with pandas.read_parquet(...).to_csv(...)"},
       {"\x93NUMPY", "a NumPy file; convert it with numpy.savetxt(..., numpy.load(...))"},
       {"TDSm", "a TDMS file; export it as CSV, or have LabVIEW write a .lvm file"},
       {"\x89HDF", "an HDF5 file; export its columns as CSV"},
       {"MATLAB 5.0 MAT", "a MATLAB file; unpack it, and give it by its name"}}};
  for (const auto& [start, advice] : formats) {
    if (head.starts_with(start)) throw Fault{1, fmt::format("this is {}", advice), {}};
  }
  // A logger that loses its power can leave zeros at the end.
  const std::string_view text = head.substr(0, head.find_last_not_of('\0') + 1);
  if (head.starts_with('\0') || text.substr(0, 4096).contains('\0'))
    throw Fault{1, "this is a binary or UTF-16 file; export or save it as CSV in UTF-8", {}};
}

std::string next_block(const Bytes& bytes) {
  std::string block(head_bytes, ' ');
  block.resize(bytes.read(block));
  return block;
}

/// Goes on from the first bytes of a text.
Bytes as_table(std::string head, Bytes rest) {
  while (head.starts_with("\uFEFF")) head.erase(0, 3);
  require_text(head);
  if (std::optional<SerialMonitor> monitor = SerialMonitor::of(head)) {
    const bool added_header = monitor->is_labelled();
    return from_pieces(
        [monitor = std::move(*monitor), head, rest]() mutable {
          std::string text;
          for (bool more = true; text.empty() && more; head = next_block(rest)) {
            more = !head.empty();
            text = monitor.rewrite(head);
          }
          return text;
        },
        added_header);
  }
  return {[head = std::move(head), rest](std::span<char> buffer) mutable {
    const std::size_t count = head.copy(buffer.data(), buffer.size());
    head.erase(0, count);
    return count + rest.read(buffer.subspan(count));
  }};
}

/// zlib passes a file that is not packed through as it is.
Bytes unpacked(const std::filesystem::path& file, const solver::Execution& execution) {
  std::error_code no_size;
  const auto bytes = static_cast<double>(std::filesystem::file_size(file, no_size));
  const double size = no_size ? 0 : bytes;
  const std::shared_ptr<gzFile_s> stream(gzdopen(::dup(InputFile(file).descriptor()), "rb"),
                                         gzclose);
  return {[=, &execution, total = 0.0](std::span<char> buffer) mutable {
    const int count = gzread(stream.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    int code = Z_OK;
    gzerror(stream.get(), &code);
    if (code == Z_ERRNO) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot read " + grammar::printable(file.string()));
    }
    if (code != Z_OK || count < 0)
      throw Fault{1, "this gzip file is damaged or cut short; `gzip -dc` saves what is left", {}};
    total += count;
    if (std::max(total, size) > max_file_bytes) throw Fault{1, "the file passes the limit of 8 GB"};
    const auto packed = static_cast<double>(gzoffset(stream.get()));
    if (packed > 0 && total > std::max(max_repetitive_bytes, max_packing * packed)) {
      throw Fault{1, fmt::format("the file passes the limit of {} times its packed size, which no "
                                 "measurements reach",
                                 max_packing)};
    }
    if (size > 0 && total > head_bytes) execution.report("reading", packed / size);
    return static_cast<std::size_t>(count);
  }};
}

}  // namespace

Bytes from_pieces(std::function<std::string()> next, bool added_header) {
  return {[next = std::move(next), piece = std::string()](std::span<char> buffer) mutable {
            std::size_t filled = 0;
            while (filled < buffer.size() && !(piece.empty() && (piece = next()).empty())) {
              const std::size_t count = piece.copy(buffer.data() + filled, buffer.size() - filled);
              piece.erase(0, count);
              filled += count;
            }
            return filled;
          },
          added_header};
}

Bytes open_text(std::string_view text) {
  const std::string_view head = text.substr(0, head_bytes);
  return as_table(std::string(head),
                  {[rest = text.substr(head.size())](std::span<char> buffer) mutable {
                    const std::size_t count = rest.copy(buffer.data(), buffer.size());
                    rest.remove_prefix(count);
                    return count;
                  }});
}

Bytes open_file(const std::filesystem::path& file, const solver::Execution& execution) {
  Bytes source = unpacked(file, execution);
  std::string head = next_block(source);
  return as_table(std::move(head), std::move(source));
}

}  // namespace ltlpc::runtime::reader
