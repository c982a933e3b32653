# The example program and a demanding host, built against an installed copy.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME package/install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_test(NAME package/library COMMAND ${CMAKE_CURRENT_LIST_DIR}/try_library.sh ${prefix})
add_test(NAME package/host COMMAND ${CMAKE_CURRENT_LIST_DIR}/try_host.sh ${prefix})
set_tests_properties(package/install PROPERTIES FIXTURES_SETUP installed LABELS outside)
set_tests_properties(package/library package/host PROPERTIES FIXTURES_REQUIRED installed LABELS outside)

# Never built here; they give the linter their flags.
add_executable(embed EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/embed/embed.cpp)
target_link_libraries(embed PRIVATE ltlpc::runtime)
add_executable(host EXCLUDE_FROM_ALL package/host/host.cpp package/host/own.cpp)
target_link_libraries(host PRIVATE ltlpc::runtime TBB::tbb ltlpc_dep::glpk)
