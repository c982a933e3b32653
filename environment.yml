# All that building and testing need, compiler included. ./dev makes it in build-conda/.
name: ltlpc
channels: [conda-forge, nodefaults]
dependencies:
  - gxx>=16
  - binutils
  - cmake>=4.4
  - make
  # The generator and its runtime must have one version.
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1
  - cddlib
  - cli11
  - eigen
  - fast_float
  - fmt
  - glpk
  - gmp
  - libboost-devel
  - libhwy
  - libmatio
  - nlohmann_json
  - tbb-devel
  - utfcpp
  - zlib
  # The Python module
  - python
  - numpy
  - pip
  - pybind11
  - scikit-build-core
  # The tests
  - control
  - doctest
  - lrslib
  - git
  - mypy
  - pandas
  - pytest
  - ruff
  - libz3
