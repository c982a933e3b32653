find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

# The package is importable from this folder of the build.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ltlpc)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ltlpc/*.py* ltlpc/py.typed)
foreach(file ${files})
  configure_file(${file} ${file} COPYONLY)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
Python_add_library(ltlpc_python MODULE WITH_SOABI ${sources})
target_link_libraries(ltlpc_python PRIVATE ltlpc_cli pybind11::headers)
ltlpc_options(ltlpc_python plain)
ltlpc_unite(ltlpc_python)
set_target_properties(ltlpc_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
  CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
# In a conda environment, the libraries are three folders above the package.
set_target_properties(ltlpc_python PROPERTIES INSTALL_RPATH $ORIGIN/../../..)
# Other modules in the process see none of our symbols.
target_link_options(ltlpc_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
install(TARGETS ltlpc_python DESTINATION ltlpc COMPONENT python EXCLUDE_FROM_ALL)
