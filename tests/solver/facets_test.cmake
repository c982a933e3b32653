target_link_libraries(facets_test PRIVATE ltlpc_dep::gmpxx ltlpc_dep::gmp)
