target_include_directories(exact_facets_test PRIVATE ${PROJECT_SOURCE_DIR}/solver/src)
target_link_libraries(exact_facets_test PRIVATE ltlpc_dep::gmpxx ltlpc_dep::gmp)
