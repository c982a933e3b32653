# What the libraries link to. The installed package reads this file too.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(hwy REQUIRED)
find_package(ZLIB REQUIRED)

function(ltlpc_import library header)
  if(TARGET ltlpc_dep::${library})
    return()
  endif()
  find_library(LTLPC_${library}_LIBRARY ${library} REQUIRED)
  find_path(LTLPC_${library}_INCLUDE ${header} PATH_SUFFIXES ${library} REQUIRED)
  add_library(ltlpc_dep::${library} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(ltlpc_dep::${library} PROPERTIES
    IMPORTED_LOCATION "${LTLPC_${library}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${LTLPC_${library}_INCLUDE}")
endfunction()

ltlpc_import(antlr4-runtime antlr4-runtime.h)
# Not through pkg-config: its flags link both of cddlib's builds, whose symbols clash.
ltlpc_import(cddgmp cddlib/cdd.h)
ltlpc_import(gmp gmp.h)
ltlpc_import(gmpxx gmpxx.h)
ltlpc_import(glpk glpk.h)
