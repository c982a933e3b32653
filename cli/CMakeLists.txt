# The commands, which the program and the Python module share.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /main.cpp$)
add_library(ltlpc_cli STATIC ${sources})
target_include_directories(ltlpc_cli PUBLIC .)
target_link_libraries(ltlpc_cli PUBLIC ltlpc::runtime nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 FastFloat::fast_float)
target_compile_definitions(ltlpc_cli PUBLIC LTLPC_VERSION="${PROJECT_VERSION}")
set_target_properties(ltlpc_cli PROPERTIES OPTIMIZE_DEPENDENCIES ON)
ltlpc_settings(ltlpc_cli)
ltlpc_unite(ltlpc_cli)

add_executable(ltlpc main.cpp)
add_executable(ltlpc::ltlpc ALIAS ltlpc)
target_link_libraries(ltlpc PRIVATE ltlpc_cli)
set_target_properties(ltlpc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Only a debug build calls into Highway's library, which is slow to load.
target_link_options(ltlpc PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
ltlpc_settings(ltlpc)
install(TARGETS ltlpc EXPORT ltlpc-targets)
