find_library(LTLPC_Z3_LIBRARY z3 REQUIRED)
target_link_libraries(z3_agreement_test PRIVATE ${LTLPC_Z3_LIBRARY} ltlpc_dep::gmpxx ltlpc_dep::gmp)
