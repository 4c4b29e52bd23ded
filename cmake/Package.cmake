# One Debian package of all that is installed. scripts/package builds it for other machines.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_NAME sparvox)
set(CPACK_PACKAGE_CONTACT "The Sparvox authors")
set(CPACK_VERBATIM_VARIABLES ON)

string(CONCAT CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The sparvox command finds the tortuosity and permeability of 3D images. The\n"
    "library and its headers serve programs with their own kernels and solvers.")
if(SPARVOX_CPU_FLAGS)
    list(JOIN SPARVOX_CPU_FLAGS " " flags)
    string(APPEND CPACK_DEBIAN_PACKAGE_DESCRIPTION "\nCPU code: ${flags}")
endif()
if(SPARVOX_HAS_CUDA)
    list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
    string(APPEND CPACK_DEBIAN_PACKAGE_DESCRIPTION
        "\nGPU code: CUDA ${CMAKE_CUDA_COMPILER_VERSION} for ${architectures}")
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
# Libraries are read from the binaries. The launcher is not among them.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(mpi openmpi)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
if(MPI_C_LIBRARIES MATCHES mpich)
    set(mpi mpich)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS mpich)
endif()
# For linking the static library.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libhdf5-${mpi}-dev, libtiff-dev, libpng-dev, libjansson-dev, libxxhash-dev, zlib1g-dev, libexpat1-dev")

include(CPack)
