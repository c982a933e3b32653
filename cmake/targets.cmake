# The compiler settings of every target of the project.
function(ltlpc_settings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
    -Wno-missing-field-initializers $<$<BOOL:${LTLPC_WERROR}>:-Werror>)
  if(LTLPC_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${LTLPC_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${LTLPC_SANITIZE})
  endif()
endfunction()

# ltlpc::<folder>, from the folder's src/ and include/. The other arguments are what it links to,
# and so which folders' headers it can see.
function(ltlpc_library folder)
  set(root ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/*.cpp)
  add_library(ltlpc_${folder} STATIC ${sources})
  add_library(ltlpc::${folder} ALIAS ltlpc_${folder})
  set_target_properties(ltlpc_${folder} PROPERTIES EXPORT_NAME ${folder} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(ltlpc_${folder}
    PUBLIC $<BUILD_INTERFACE:${root}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${root}/src)
  target_link_libraries(ltlpc_${folder} ${ARGN})
  ltlpc_settings(ltlpc_${folder})
  target_compile_options(ltlpc_${folder} PRIVATE -fno-semantic-interposition -fno-math-errno)
  install(TARGETS ltlpc_${folder} EXPORT ltlpc-targets)
  install(DIRECTORY ${root}/include/ TYPE INCLUDE)
endfunction()
