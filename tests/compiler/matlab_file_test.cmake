target_link_libraries(matlab_file_test PRIVATE ltlpc_dep::matio)
