#include "ltlpc/compiler/matlab_file.hpp"

#include <dlfcn.h>
#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <limits>
#include <mutex>
#include <span>
#include <stdexcept>

namespace ltlpc::compiler {
namespace {

/// matio's functions, loaded on first use.
struct Matio {
  template <class Function>
  static Function* load(const char* name) {
    void* const library = dlopen(LTLPC_LIBRARY, RTLD_NOW);
    void* const function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) throw std::runtime_error("MATLAB files need " LTLPC_LIBRARY);
    return reinterpret_cast<Function*>(function);
  }

  decltype(Mat_Open)* open = load<decltype(Mat_Open)>("Mat_Open");
  decltype(Mat_Close)* close = load<decltype(Mat_Close)>("Mat_Close");
  decltype(Mat_VarReadNextInfo)* next = load<decltype(Mat_VarReadNextInfo)>("Mat_VarReadNextInfo");
  decltype(Mat_VarReadDataAll)* read = load<decltype(Mat_VarReadDataAll)>("Mat_VarReadDataAll");
  decltype(Mat_GetVersion)* version = load<decltype(Mat_GetVersion)>("Mat_GetVersion");
  decltype(Mat_VarFree)* free = load<decltype(Mat_VarFree)>("Mat_VarFree");
  /// HDF5, which reads version 7.3, keeps global state.
  std::mutex turn;
};

Matio& matio() {
  static Matio functions;
  return functions;
}

[[noreturn]] void fail_damaged(const std::string& name) {
  throw std::runtime_error("the MATLAB variable `" + name + "` is damaged or cut short");
}

std::uint32_t word_at(const char* bytes, bool big_endian) {
  std::uint32_t word = 0;
  for (int k = 0; k < 4; ++k)
    word = word << 8U | static_cast<unsigned char>(bytes[big_endian ? k : 3 - k]);
  return word;
}

/// Whether the next bytes unpack to a whole variable, as far as a small file is worth unpacking.
bool unpacks(std::istream& bytes, std::streamoff length, bool big_endian) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  const auto enough = static_cast<uLong>(std::max<std::streamoff>(32 << 20, 100 * length));
  std::array<char, 16 << 10> packed{};
  std::array<char, 64 << 10> plain{};
  uLong whole = 0;
  int code = Z_OK;
  while (code == Z_OK && stream.total_out < enough) {
    if (stream.avail_in == 0) {
      length -= bytes.read(packed.data(), std::min(length, std::ssize(packed))).gcount();
      stream.next_in = reinterpret_cast<Bytef*>(packed.data());
      stream.avail_in = static_cast<uInt>(bytes.gcount());
    }
    stream.next_out = reinterpret_cast<Bytef*>(plain.data());
    stream.avail_out = plain.size();
    code = inflate(&stream, Z_NO_FLUSH);
    if (whole == 0) whole = 8UL + word_at(&plain[4], big_endian);
  }
  // Some of MATLAB's own streams stop after the last value, with no checksum.
  return code == Z_OK || code == Z_STREAM_END || (code == Z_BUF_ERROR && stream.total_out == whole);
}

/// matio reads past the end of a version 5 file without a word, and looks at no checksum. After 128
/// bytes such a file is a list of variables, each behind its type and its length.
void require_whole(const std::filesystem::path& file) {
  constexpr std::uint32_t plain_type = 14;
  constexpr std::uint32_t packed_type = 15;
  std::ifstream bytes(file, std::ios::binary);
  std::array<char, 128> header{};
  bytes.read(header.data(), header.size());
  const bool big_endian = header.back() == 'I';
  const auto size = static_cast<std::streamoff>(std::filesystem::file_size(file));
  std::streamoff end = header.size();
  for (std::array<char, 8> tag{}; bytes.read(tag.data(), tag.size()); bytes.seekg(end)) {
    const std::uint32_t type = word_at(tag.data(), big_endian);
    const std::streamoff length = word_at(&tag[4], big_endian);
    end += std::ssize(tag) + length;
    if (end > size) break;
    if (type == packed_type ? !unpacks(bytes, length, big_endian)
                            : type != plain_type && length > 0)
      throw std::runtime_error("the MATLAB file is damaged; copy or save it again");
  }
  if (end != size) throw std::runtime_error("the MATLAB file is damaged or cut short");
}

template <class Number>
Vector widened(const void* data, Index count) {
  return Eigen::Map<const Eigen::VectorX<Number>>(static_cast<const Number*>(data), count)
      .template cast<double>();
}

/// Empty for a type that holds no numbers.
Vector numbers_at(const void* data, matio_types type, Index count) {
  if (data == nullptr) return {};
  switch (type) {
    case MAT_T_DOUBLE:
      return widened<double>(data, count);
    case MAT_T_SINGLE:
      return widened<float>(data, count);
    case MAT_T_INT8:
      return widened<std::int8_t>(data, count);
    case MAT_T_UINT8:
      return widened<std::uint8_t>(data, count);
    case MAT_T_INT16:
      return widened<std::int16_t>(data, count);
    case MAT_T_UINT16:
      return widened<std::uint16_t>(data, count);
    case MAT_T_INT32:
      return widened<std::int32_t>(data, count);
    case MAT_T_UINT32:
      return widened<std::uint32_t>(data, count);
    case MAT_T_INT64:
      return widened<std::int64_t>(data, count);
    case MAT_T_UINT64:
      return widened<std::uint64_t>(data, count);
    default:
      return {};
  }
}

}  // namespace

struct MatlabFile::Handles {
  std::unique_ptr<mat_t, decltype(Mat_Close)*> file{nullptr, matio().close};
  /// The top-level variables, which own their fields.
  std::vector<std::unique_ptr<matvar_t, decltype(Mat_VarFree)*>> owners;
  /// One for each listed variable.
  std::vector<matvar_t*> matrices;

  void list(matvar_t* variable, const std::string& prefix, std::vector<Variable>& listed) {
    if (variable == nullptr || variable->name == nullptr || variable->rank != 2) return;
    const std::string name = prefix + variable->name;
    const auto rows = static_cast<Index>(variable->dims[0]);
    const auto columns = static_cast<Index>(variable->dims[1]);
    const matio_classes kind = variable->class_type;
    if (kind == MAT_C_STRUCT && rows == 1 && columns == 1 && variable->data != nullptr) {
      const std::span fields(static_cast<matvar_t**>(variable->data),
                             variable->nbytes / sizeof(matvar_t*));
      for (matvar_t* field : fields) list(field, name + ".", listed);
    } else if (kind >= MAT_C_SPARSE && kind <= MAT_C_UINT64 && variable->isComplex == 0) {
      constexpr Index most = std::numeric_limits<int>::max();
      if (std::min(rows, columns) < 0 || std::max(rows, columns) > most) fail_damaged(name);
      listed.push_back({name, rows, columns, kind == MAT_C_SPARSE});
      matrices.push_back(variable);
    }
  }

  const matvar_t& read(std::size_t number, const std::string& name) {
    const std::scoped_lock lock(matio().turn);
    matvar_t* const variable = matrices[number];
    if (variable->data == nullptr && matio().read(file.get(), variable) != 0) fail_damaged(name);
    return *variable;
  }
};

MatlabFile::MatlabFile(const std::filesystem::path& file) : handles_(std::make_unique<Handles>()) {
  const std::scoped_lock lock(matio().turn);
  handles_->file.reset(matio().open(file.c_str(), MAT_ACC_RDONLY));
  if (!handles_->file) throw std::runtime_error("it cannot be opened as a MATLAB file");
  if (matio().version(handles_->file.get()) == MAT_FT_MAT5) require_whole(file);
  while (matvar_t* const variable = matio().next(handles_->file.get())) {
    handles_->owners.emplace_back(variable, matio().free);
    handles_->list(variable, "", variables_);
  }
}

MatlabFile::~MatlabFile() {
  const std::scoped_lock lock(matio().turn);
  handles_.reset();
}

Matrix MatlabFile::dense(std::size_t number) const {
  const auto& [name, rows, columns, is_sparse] = variables_[number];
  if (is_sparse) return sparse(number);
  const matvar_t& variable = handles_->read(number, name);
  const Vector values = numbers_at(variable.data, variable.data_type, rows * columns);
  if (values.size() != rows * columns) fail_damaged(name);
  return values.reshaped(rows, columns);
}

Eigen::SparseMatrix<double> MatlabFile::sparse(std::size_t number) const {
  const auto& [name, rows, columns, is_sparse] = variables_[number];
  if (!is_sparse) return dense(number).sparseView();
  const matvar_t& variable = handles_->read(number, name);
  const auto* const stored = static_cast<const mat_sparse_t*>(variable.data);
  if (stored == nullptr || stored->jc == nullptr || stored->njc != columns + 1) fail_damaged(name);
  const Vector values = numbers_at(stored->data, variable.data_type, stored->ndata);
  std::vector<Eigen::Triplet<double>> entries;
  for (int column = 0; column < columns; ++column) {
    if (stored->jc[column] > stored->jc[column + 1]) fail_damaged(name);
    for (Index k = stored->jc[column]; k < stored->jc[column + 1]; ++k) {
      if (k >= stored->nir || k >= values.size() || stored->ir[k] >= rows) fail_damaged(name);
      entries.emplace_back(static_cast<int>(stored->ir[k]), column, values[k]);
    }
  }
  Eigen::SparseMatrix<double> result(rows, columns);
  result.setFromTriplets(entries.begin(), entries.end());
  return result;
}

}  // namespace ltlpc::compiler
