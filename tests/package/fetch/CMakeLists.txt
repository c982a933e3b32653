cmake_minimum_required(VERSION 4.4)
project(fetch LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(ltlpc GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
FetchContent_MakeAvailable(ltlpc)

add_executable(embed ${ltlpc_SOURCE_DIR}/examples/embed/embed.cpp)
target_link_libraries(embed PRIVATE ltlpc::runtime)
