find_program(LTLPC_ANTLR antlr4 REQUIRED DOC "The ANTLR 4 parser generator")
find_path(LTLPC_utf8_INCLUDE utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

# Generators and runtimes up to 4.9 mix freely; later ones must match. Version.h came with 4.10.
execute_process(COMMAND ${LTLPC_ANTLR} OUTPUT_VARIABLE banner)
string(REGEX MATCH "Version 4\\.([0-9]+)" found "${banner}")
set(generator_minor ${CMAKE_MATCH_1})
set(runtime_minor 9)
if(EXISTS ${LTLPC_antlr4-runtime_INCLUDE}/Version.h)
  file(READ ${LTLPC_antlr4-runtime_INCLUDE}/Version.h header)
  string(REGEX MATCH "define ANTLRCPP_VERSION_MINOR ([0-9]+)" found "${header}")
  set(runtime_minor ${CMAKE_MATCH_1})
endif()
if(NOT generator_minor EQUAL runtime_minor
   AND NOT (generator_minor LESS 10 AND runtime_minor LESS 10))
  message(FATAL_ERROR "The ANTLR generator ${LTLPC_ANTLR} (4.${generator_minor}) does not fit the "
    "C++ runtime (4.${runtime_minor}). Name a 4.${runtime_minor} generator with -DLTLPC_ANTLR=PATH.")
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(parser ${generated}/LtlLexer.cpp ${generated}/LtlParser.cpp)
add_custom_command(OUTPUT ${parser} ${generated}/LtlLexer.h ${generated}/LtlParser.h
  COMMAND ${LTLPC_ANTLR} -Dlanguage=Cpp -Werror -no-listener -package ltlpc_antlr -o ${generated} Ltl.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS Ltl.g4)
add_custom_target(ltlpc_parser DEPENDS ${parser})

ltlpc_library(grammar PRIVATE fmt::fmt ltlpc_dep::antlr4-runtime
  $<BUILD_INTERFACE:FastFloat::fast_float>)
ltlpc_options(ltlpc_grammar numeric)
add_dependencies(ltlpc_grammar ltlpc_parser)
target_sources(ltlpc_grammar PRIVATE ${parser})
target_include_directories(ltlpc_grammar SYSTEM PRIVATE ${generated} ${LTLPC_utf8_INCLUDE})
# The generated lexer puts u8"" literals in std::string.
set_source_files_properties(${parser} PROPERTIES COMPILE_OPTIONS "-w;-fno-char8_t")
