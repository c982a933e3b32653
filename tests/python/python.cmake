if(NOT LTLPC_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)
find_program(LTLPC_RUFF ruff)
if(LTLPC_RUFF)
  set(style ${LTLPC_RUFF} check --no-cache)
else()
  set(style ${Python_EXECUTABLE} -m flake8)
endif()

add_test(NAME python/pytest COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider tests/python)
add_test(NAME python/style COMMAND ${style} python tests/python examples)
add_test(NAME python/types COMMAND ${Python_EXECUTABLE} -m mypy --cache-dir ${PROJECT_BINARY_DIR}/mypy)
set_tests_properties(python/pytest python/style python/types PROPERTIES
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} LABELS outside)
set_tests_properties(python/pytest PROPERTIES
  ENVIRONMENT "LTLPC=${PROJECT_BINARY_DIR}/ltlpc;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
