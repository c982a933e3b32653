# How hard a release build optimises each grade of code. Most of the build's time goes on Eigen's
# templates, which gain nothing from -O3; the command line and the tests only call the libraries.
set(ltlpc_level_kernel -O3)
set(ltlpc_level_numeric -O2 -ftree-vectorize)
set(ltlpc_level_plain -O1)

function(ltlpc_options target grade)
  target_compile_features(${target} PUBLIC cxx_std_23)
  # Programs get -fPIC too, since a precompiled header serves only what is compiled as it was.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC -fno-semantic-interposition -fno-math-errno
    "$<$<CONFIG:Release>:${ltlpc_level_${grade}}>" -Wall -Wextra -Wpedantic -Wshadow
    -Wno-missing-field-initializers)
  # GCC spends a tenth of its time collecting garbage, and saves little memory by it.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)
  if(LTLPC_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${LTLPC_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${LTLPC_SANITIZE})
  endif()
endfunction()

# One alignment whatever the caller's -march, since matrices are freed across the boundary. And a
# namespace of our own, or the linker would mix that allocator with the one in a host's other code.
set(ltlpc_eigen_settings EIGEN_MAX_ALIGN_BYTES=64 Eigen=ltlpc_eigen)

# What nearly every file includes is parsed once for each grade.
foreach(grade numeric plain)
  file(CONFIGURE OUTPUT ${grade}_headers.cpp CONTENT "")
  add_library(ltlpc_${grade}_headers OBJECT ${PROJECT_BINARY_DIR}/${grade}_headers.cpp)
  target_link_libraries(ltlpc_${grade}_headers PRIVATE Eigen3::Eigen fmt::fmt)
  target_compile_definitions(ltlpc_${grade}_headers PRIVATE ${ltlpc_eigen_settings})
  ltlpc_options(ltlpc_${grade}_headers ${grade})
  target_precompile_headers(ltlpc_${grade}_headers PRIVATE
    <algorithm> <array> <bit> <cmath> <filesystem> <fstream> <functional> <map> <memory> <mutex>
    <numbers> <numeric> <optional> <random> <ranges> <set> <span> <string> <thread> <variant> <vector>
    <Eigen/Core> <Eigen/SparseCore> <fmt/format.h> <fmt/ranges.h>)
endforeach()

# The settings of a target that uses Eigen. Its grade is plain, unless a second argument names one.
function(ltlpc_settings target)
  set(grade plain)
  if(ARGC GREATER 1)
    set(grade ${ARGV1})
  endif()
  ltlpc_options(${target} ${grade})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_precompile_headers(${target} REUSE_FROM ltlpc_${grade}_headers)
endfunction()

# With LTLPC_UNITY, each folder of a target's sources is compiled as one file, which instantiates
# its templates once. So names that are local to a file must differ within a folder.
function(ltlpc_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LTLPC_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# ltlpc::<folder>, from the folder's src/ and include/. The other arguments are what it links to,
# and so which folders' headers it can see.
function(ltlpc_library folder)
  set(root ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/*.cpp)
  add_library(ltlpc_${folder} STATIC ${sources})
  add_library(ltlpc::${folder} ALIAS ltlpc_${folder})
  set_target_properties(ltlpc_${folder} PROPERTIES EXPORT_NAME ${folder} OPTIMIZE_DEPENDENCIES ON)
  ltlpc_unite(ltlpc_${folder})
  target_include_directories(ltlpc_${folder}
    PUBLIC $<BUILD_INTERFACE:${root}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${root}/src)
  target_link_libraries(ltlpc_${folder} ${ARGN})
  install(TARGETS ltlpc_${folder} EXPORT ltlpc-targets)
  install(DIRECTORY ${root}/include/ TYPE INCLUDE)
endfunction()

# A library that computes. Its sources that Highway compiles for each processor are kernels.
function(ltlpc_numeric_library folder)
  ltlpc_library(${folder} ${ARGN} PRIVATE hwy::hwy)
  ltlpc_settings(ltlpc_${folder} numeric)
  # The kernels need vectors of a size known when compiling, and older x86 levels take the
  # portable code.
  target_compile_definitions(ltlpc_${folder} PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|\
HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
  get_target_property(sources ltlpc_${folder} SOURCES)
  foreach(source ${sources})
    file(STRINGS ${source} kernel REGEX "<hwy/foreach_target.h>")
    if(kernel)
      set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
        SKIP_UNITY_BUILD_INCLUSION ON
        COMPILE_OPTIONS $<$<CONFIG:Release>:${ltlpc_level_kernel}>)
    endif()
  endforeach()
endfunction()

# One source loads the library when it is first needed, from the path in the macro LTLPC_LIBRARY.
# Linking matio would load HDF5, curl and 30 more at every start, which takes over 4 ms.
function(ltlpc_load_on_use target library source)
  ltlpc_import(${library} ${library}.h)
  if(ltlpc_missing)
    message(FATAL_ERROR "Not found: ${library}. ./dev installs all that is needed.")
  endif()
  # The name with only the major version, which the library's run-time package holds.
  file(REAL_PATH ${LTLPC_${library}_LIBRARY} path)
  string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" path ${path})
  target_include_directories(${target} SYSTEM PRIVATE ${LTLPC_${library}_INCLUDE})
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS LTLPC_LIBRARY="${path}")
endfunction()
