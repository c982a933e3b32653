cmake_minimum_required(VERSION 4.4)
project(ltlpc VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Decides temporal requirements of a linear plant from noisy records")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(LTLPC_TESTS "Build the tests and benchmarks" OFF)
string(COMPARE EQUAL "${LTLPC_TESTS}" OFF for_use)
option(LTLPC_UNITY "Compile a folder at a time: quicker at first, slower after an edit" ${for_use})
option(LTLPC_PYTHON "Build the Python module" OFF)
set(LTLPC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "ltlpc needs GCC 16 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
if(ltlpc_missing)
  message(FATAL_ERROR "Not found: ${ltlpc_missing}. ./dev installs all that is needed.")
endif()
include(cmake/targets.cmake)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(grammar)
ltlpc_numeric_library(solver PUBLIC Eigen3::Eigen
  PRIVATE TBB::tbb ltlpc_dep::cddgmp ltlpc_dep::gmpxx ltlpc_dep::gmp ltlpc_dep::glpk
          $<BUILD_INTERFACE:Boost::headers>)
target_compile_definitions(ltlpc_solver PUBLIC ${ltlpc_eigen_settings})
ltlpc_numeric_library(compiler PUBLIC ltlpc::grammar ltlpc::solver
  PRIVATE ltlpc_dep::z ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:FastFloat::fast_float>)
ltlpc_load_on_use(ltlpc_compiler matio compiler/src/matlab_file.cpp)
ltlpc_numeric_library(runtime PUBLIC ltlpc::compiler
  PRIVATE ltlpc_dep::z $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:FastFloat::fast_float>
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
add_subdirectory(cli)
if(LTLPC_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)

if(LTLPC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
