cmake_minimum_required(VERSION 4.4)
project(figure4 LANGUAGES CXX)

find_package(ltlpc REQUIRED)
add_executable(figure4 figure4.cpp)
target_link_libraries(figure4 PRIVATE ltlpc::runtime)
