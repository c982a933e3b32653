ltlpc_library(grammar PRIVATE fmt::fmt ltlpc_dep::antlr4-runtime)
