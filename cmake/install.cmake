# The installed CMake package, and what CPack makes.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ltlpc)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/ltlpc-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(EXPORT ltlpc-targets NAMESPACE ltlpc:: DESTINATION ${package_dir})
configure_file(cmake/ltlpc-config.cmake ltlpc-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ltlpc-config.cmake cmake/dependencies.cmake
  ${PROJECT_BINARY_DIR}/ltlpc-config-version.cmake DESTINATION ${package_dir})
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The ltlpc maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "ltlpc says whether a plant meets a bounded LTL requirement for every\n\
admissible input, how sure that is, and which experiment to run next.\n\
It is a command and a C++23 library.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libmatio-dev)
  # Only programs that link to the library need these.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libantlr4-runtime-dev, libcdd-dev, libeigen3-dev, \
libfmt-dev, libglpk-dev, libgmp-dev, libhwy-dev, libtbb-dev, zlib1g-dev")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME ltlpc-${PROJECT_VERSION})
  # Only the project's own files, so that a user's records in the checkout never travel.
  set(CPACK_SOURCE_INSTALLED_DIRECTORIES "")
  foreach(folder .ci cli cmake compiler docs examples grammar python runtime solver tests)
    list(APPEND CPACK_SOURCE_INSTALLED_DIRECTORIES ${PROJECT_SOURCE_DIR}/${folder} /${folder})
  endforeach()
  set(CPACK_SOURCE_IGNORE_FILES /__pycache__/)
  file(WRITE ${PROJECT_BINARY_DIR}/source-files.cmake "
    if(CPACK_INSTALLED_DIRECTORIES)
      foreach(name .clang-format .clang-tidy .flake8 .gitignore CHANGELOG.md CMakeLists.txt LICENSE
          README.md dev environment.yml pyproject.toml)
        file(COPY \"${PROJECT_SOURCE_DIR}/\${name}\" DESTINATION \${CMAKE_CURRENT_BINARY_DIR})
      endforeach()
    endif()")
  set(CPACK_INSTALL_SCRIPTS ${PROJECT_BINARY_DIR}/source-files.cmake)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
