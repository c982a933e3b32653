target_include_directories(confidence_bench PRIVATE ${PROJECT_SOURCE_DIR}/solver/src)
