# All that a build needs, for a machine without root or modules. See docs/building.md.
name: sparvox
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=12 # the newest that every nvcc from 12.0 on accepts
  - gxx=12
  - conda-gcc-specs
  - cmake>=3.22
  - make
  - pkg-config
  - mpich
  - hdf5>=1.10.7=mpi_mpich_*
  - libtiff>=4.1
  - libpng>=1.6
  - jansson>=2.13
  - xxhash>=0.8
  - expat
  - zlib
  - cmocka
  - python>=3.11
