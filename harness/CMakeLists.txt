# A target for each folder. Each may use only those above it, so they form no cycle.
function(gpupath_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  gpupath_library(${name} SOURCES ${sources} USES ${ARGN})
endfunction()

gpupath_folder(core fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(gpupath_core PRIVATE simdjson::simdjson)
target_include_directories(gpupath_core SYSTEM PRIVATE ${GPUPATH_BOOST_INCLUDE})
set_source_files_properties(core/decode.cpp core/encode.cpp core/statistics.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(GPUPATH_HAS_CUDA)
  gpupath_library(cuda SOURCES cuda/context.cpp cuda/device.cpp cuda/driver.cpp cuda/kernel_image.cpp
                               cuda/memory.cpp cuda/nvml.cpp cuda/stream.cpp
                  USES gpupath_core ${CMAKE_DL_LIBS})
  target_link_libraries(gpupath_cuda PRIVATE gpupath_cuda_headers)
else()
  gpupath_library(cuda SOURCES cuda/host_only.cpp cuda/nvml.cpp USES gpupath_core ${CMAKE_DL_LIBS})
endif()
if(GPUPATH_HAS_KERNELS)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
  add_custom_command(OUTPUT ${image} DEPENDS cuda/kernels.cu cuda/kernel_bodies.hpp VERBATIM
    COMMAND ${gpupath_nvcc_command} -o ${image} ${CMAKE_CURRENT_SOURCE_DIR}/cuda/kernels.cu)
  set_source_files_properties(cuda/kernel_image.cpp PROPERTIES OBJECT_DEPENDS ${image}
                              COMPILE_DEFINITIONS GPUPATH_KERNEL_IMAGE="${image}")
endif()

gpupath_folder(topology gpupath_cuda hwloc::hwloc)
gpupath_folder(transport gpupath_core)
gpupath_folder(config gpupath_transport yaml-cpp::yaml-cpp)
gpupath_folder(mpi gpupath_core MPI::MPI_CXX ${CMAKE_DL_LIBS})
target_include_directories(gpupath_mpi SYSTEM PRIVATE ${GPUPATH_UCX_INCLUDE})
gpupath_folder(engine gpupath_mpi gpupath_topology gpupath_transport Threads::Threads)
gpupath_folder(launch gpupath_transport)
gpupath_folder(store gpupath_core)
gpupath_folder(import gpupath_core)
gpupath_folder(analysis gpupath_transport Threads::Threads)
gpupath_folder(report gpupath_analysis)
# The report's page is built in.
foreach(kind html css js)
  file(GLOB parts CONFIGURE_DEPENDS report/page/*.${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
  foreach(part ${parts})
    file(READ ${part} text)
    string(APPEND page_${kind} "${text}")
  endforeach()
endforeach()
configure_file(report/page_parts.hpp.in page_parts.hpp @ONLY)
target_include_directories(gpupath_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(cli)
