set(CMAKE_UNITY_BUILD OFF) # Each file has options, or linter settings, of its own.
add_library(simulated_cuda SHARED devices.cpp kernels.cpp machine.cpp memory.cpp streams.cpp unsupported.cpp)
set_target_properties(simulated_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(simulated_cuda PRIVATE ${PROJECT_SOURCE_DIR}/harness)
target_link_libraries(simulated_cuda PRIVATE gpupath_cuda_headers)
# UCX patches the entry of the allocation functions, and can move only the simplest prologues.
set_source_files_properties(memory.cpp unsupported.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(EXISTS ${GPUPATH_CUDA_INCLUDE}/nvml.h)
  add_library(simulated_nvml SHARED machine.cpp nvml.cpp)
  set_target_properties(simulated_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
  target_link_libraries(simulated_nvml PRIVATE gpupath_cuda_headers)
endif()

# In a folder of their own, since the real ones must stay under UCX.
foreach(name ibverbs mlx5)
  add_library(simulated_${name} SHARED verbs.cpp)
  set_target_properties(simulated_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/verbs)
endforeach()

# Likewise, so that only a test which names it gets it.
add_library(simulated_nccl SHARED nccl.cpp)
target_link_libraries(simulated_nccl PRIVATE simulated_cuda gpupath_cuda_headers)
target_compile_options(simulated_nccl PRIVATE -O2)
set_target_properties(simulated_nccl PROPERTIES OUTPUT_NAME nccl SOVERSION 2
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nccl)
