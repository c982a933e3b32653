target_link_libraries(layouts_test PRIVATE ltlpc_dep::matio)
