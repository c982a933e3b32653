find_library(LTLPC_Z3_LIBRARY z3 REQUIRED)
target_link_libraries(logic_bench PRIVATE ${LTLPC_Z3_LIBRARY} ltlpc_dep::gmpxx ltlpc_dep::gmp)
target_compile_definitions(logic_bench PRIVATE PATTERNS="${PROJECT_SOURCE_DIR}/examples/patterns")
