target_link_libraries(facets_test PRIVATE ltlpc_dep::gmpxx ltlpc_dep::gmp)
target_link_libraries(glpk_test PRIVATE ltlpc_dep::glpk)
target_link_libraries(execution_test PRIVATE TBB::tbb)
