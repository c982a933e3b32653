foreach(suite commands_test one_answer_test)
  target_link_libraries(${suite} PRIVATE nlohmann_json::nlohmann_json)
endforeach()
