# What the libraries link to. The installed package reads this file too, so nothing here is fatal:
# ltlpc_missing lists what was not found.
set(ltlpc_missing "")
foreach(ltlpc_package Eigen3 fmt TBB hwy)
  find_package(${ltlpc_package} QUIET CONFIG)
  if(NOT ${ltlpc_package}_FOUND)
    list(APPEND ltlpc_missing ${ltlpc_package})
  endif()
endforeach()
if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
  list(APPEND ltlpc_missing "Eigen 3.4 or later")
endif()

function(ltlpc_import library header)
  find_library(LTLPC_${library}_LIBRARY ${library})
  find_path(LTLPC_${library}_INCLUDE ${header} PATH_SUFFIXES ${library})
  if(NOT LTLPC_${library}_LIBRARY OR NOT LTLPC_${library}_INCLUDE)
    set(ltlpc_missing ${ltlpc_missing} ${library} PARENT_SCOPE)
  elseif(NOT TARGET ltlpc_dep::${library})
    add_library(ltlpc_dep::${library} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(ltlpc_dep::${library} PROPERTIES
      IMPORTED_LOCATION "${LTLPC_${library}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${LTLPC_${library}_INCLUDE}")
  endif()
endfunction()

ltlpc_import(antlr4-runtime antlr4-runtime.h)
# Not through pkg-config: its flags link both of cddlib's builds, whose symbols clash.
ltlpc_import(cddgmp cddlib/cdd.h)
ltlpc_import(gmp gmp.h)
ltlpc_import(gmpxx gmpxx.h)
ltlpc_import(glpk glpk.h)
ltlpc_import(z zlib.h)
