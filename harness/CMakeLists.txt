# A target for each folder. Each may use only those above it, so they form no cycle.
function(gpupath_folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  gpupath_library(${name} SOURCES ${sources} USES ${ARGN})
endfunction()

gpupath_folder(core fmt::fmt nlohmann_json::nlohmann_json)

if(GPUPATH_HAS_CUDA)
  gpupath_library(cuda SOURCES cuda/device.cpp cuda/driver.cpp cuda/memory.cpp
                  USES gpupath_core ${CMAKE_DL_LIBS})
  target_link_libraries(gpupath_cuda PRIVATE gpupath_cuda_headers)
else()
  gpupath_library(cuda SOURCES cuda/host_only.cpp USES gpupath_core)
endif()

gpupath_folder(topology gpupath_cuda hwloc::hwloc)
gpupath_folder(transport gpupath_core)
gpupath_folder(config gpupath_transport yaml-cpp::yaml-cpp)
gpupath_folder(mpi gpupath_core MPI::MPI_CXX ${CMAKE_DL_LIBS})
target_include_directories(gpupath_mpi SYSTEM PRIVATE ${GPUPATH_UCX_INCLUDE})
gpupath_folder(engine gpupath_mpi gpupath_topology gpupath_transport)
gpupath_folder(launch gpupath_transport)
gpupath_folder(store gpupath_core)
gpupath_folder(analysis gpupath_core)
gpupath_folder(report gpupath_analysis)
add_subdirectory(cli)
