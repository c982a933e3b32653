if(LTLPC_SANITIZE MATCHES thread)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/solver/src/execution.cpp
    TARGET_DIRECTORY ltlpc_solver PROPERTIES HEADER_FILE_ONLY ON)
  target_sources(ltlpc_solver PRIVATE ${CMAKE_CURRENT_LIST_DIR}/plain_threads.cpp)
else()
  add_library(plain_threads OBJECT ${CMAKE_CURRENT_LIST_DIR}/plain_threads.cpp)
  target_link_libraries(plain_threads PRIVATE ltlpc::solver)
  ltlpc_settings(plain_threads)
endif()
