# The example that redoes the paper's Figure 4, built along with the benchmark.
add_executable(figure4 EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/figure4/figure4.cpp)
target_link_libraries(figure4 PRIVATE ltlpc::runtime)
ltlpc_settings(figure4)
add_dependencies(design_bench figure4)
