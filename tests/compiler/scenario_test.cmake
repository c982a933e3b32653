target_link_libraries(scenario_test PRIVATE ltlpc_dep::glpk)
