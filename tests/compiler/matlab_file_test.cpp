#include "ltlpc/compiler/matlab_file.hpp"

#include <doctest/doctest.h>
#include <matio.h>

#include "support/workspace.hpp"

using namespace ltlpc;
using compiler::MatlabFile;

namespace {

/// A 2 by 3 matrix, a text, a structure with a column of whole numbers, and a sparse matrix.
void write_sample(const std::filesystem::path& path, mat_ft version, matio_compression packing) {
  mat_t* const file = Mat_CreateVer(path.c_str(), nullptr, version);
  const auto create = [](const char* name, matio_classes kind, matio_types type,
                         std::array<std::size_t, 2> shape, void* data) {
    return Mat_VarCreate(name, kind, type, 2, shape.data(), data, 0);
  };
  const auto put = [&](matvar_t* variable) {
    REQUIRE(Mat_VarWrite(file, variable, packing) == 0);
    Mat_VarFree(variable);
  };
  std::array entries{1.0, 4.0, 2.0, 5.0, 3.0, 6.5};
  put(create("A", MAT_C_DOUBLE, MAT_T_DOUBLE, {2, 3}, entries.data()));
  std::string text = "volts";
  put(create("unit", MAT_C_CHAR, MAT_T_UINT8, {1, text.size()}, text.data()));
  std::array<std::int16_t, 3> counts{-7, 0, 300};
  std::array<matvar_t*, 2> fields{create("speed", MAT_C_INT16, MAT_T_INT16, {3, 1}, counts.data())};
  put(create("run", MAT_C_STRUCT, MAT_T_STRUCT, {1, 1}, static_cast<void*>(fields.data())));
  std::array<mat_uint32_t, 2> rows{2, 0};
  std::array<mat_uint32_t, 4> starts{0, 1, 1, 2};
  mat_sparse_t stored{2, rows.data(), 2, starts.data(), 4, 2, entries.data()};
  put(create("S", MAT_C_SPARSE, MAT_T_DOUBLE, {3, 3}, &stored));
  Mat_Close(file);
}

/// All of a file's numbers.
std::vector<Matrix> contents(const std::filesystem::path& path) {
  const MatlabFile file(path);
  std::vector<Matrix> matrices;
  for (std::size_t k = 0; k < file.variables().size(); ++k) matrices.push_back(file.dense(k));
  return matrices;
}

}  // namespace

TEST_CASE("each version of a MATLAB file gives the matrices that were written") {
  const testing::Workspace folder;
  const auto path = folder.path() / "sample.mat";
  for (const mat_ft version : {MAT_FT_MAT5, MAT_FT_MAT73}) {
    for (const matio_compression packing : {MAT_COMPRESSION_NONE, MAT_COMPRESSION_ZLIB}) {
      write_sample(path, version, packing);
      const MatlabFile file(path);
      std::map<std::string, Matrix> found;
      for (std::size_t k = 0; k < file.variables().size(); ++k) {
        found[file.variables()[k].name] = file.dense(k);
        CHECK(Matrix(file.sparse(k)) == file.dense(k));
      }
      REQUIRE(found.size() == 3);
      CHECK(found.at("A") == Matrix{{1, 2, 3}, {4, 5, 6.5}});
      CHECK(found.at("run.speed") == Matrix{{-7}, {0}, {300}});
      CHECK(found.at("S") == Matrix{{0, 0, 4}, {0, 0, 0}, {1, 0, 0}});
    }
  }
}

TEST_CASE(
    "a MATLAB file that is cut short gives an error or whole variables, never other numbers") {
  const testing::Workspace folder;
  for (const matio_compression packing : {MAT_COMPRESSION_NONE, MAT_COMPRESSION_ZLIB}) {
    write_sample(folder.path() / "whole.mat", MAT_FT_MAT5, packing);
    const std::string bytes = folder.read("whole.mat");
    const std::vector<Matrix> whole = contents(folder.path() / "whole.mat");
    int refused = 0;
    for (std::size_t length = 0; length < bytes.size(); ++length) {
      CAPTURE(length);
      folder.write("cut.mat", bytes.substr(0, length));
      try {
        const std::vector<Matrix> part = contents(folder.path() / "cut.mat");
        CHECK(std::equal(part.begin(), part.end(), whole.begin()));
      } catch (const std::runtime_error&) {
        ++refused;
      }
    }
    CHECK(refused > 0);
  }
}
