find_package(doctest REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC ltlpc::runtime doctest::doctest fmt::fmt Boost::headers)
ltlpc_settings(test_support)
ltlpc_unite(test_support)
set_source_files_properties(support/doctest_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# One program for each <folder>/<name>_test.cpp, which may also see that folder's private headers.
file(GLOB suites CONFIGURE_DEPENDS */*_test.cpp)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  cmake_path(GET suite PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  add_executable(${name} ${suite})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/${folder}/src)
  target_link_libraries(${name} PRIVATE test_support)
  ltlpc_settings(${name})
  add_test(NAME ${folder}/${name} COMMAND ${name})
  set_tests_properties(${folder}/${name} PROPERTIES ENVIRONMENT
    "LTLPC=${PROJECT_BINARY_DIR}/ltlpc;LTLPC_SOURCE=${PROJECT_SOURCE_DIR}")
endforeach()

# One program for each bench/<name>_bench.cpp, built on request.
add_custom_target(benchmarks)
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*_bench.cpp)
foreach(benchmark ${benchmarks})
  cmake_path(GET benchmark STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${benchmark})
  target_link_libraries(${name} PRIVATE test_support)
  ltlpc_settings(${name} numeric)
  add_dependencies(benchmarks ${name})
endforeach()

# What single programs need beyond that, such as a peer to compare with.
file(GLOB extras CONFIGURE_DEPENDS */*.cmake)
foreach(extra ${extras})
  include(${extra})
endforeach()
