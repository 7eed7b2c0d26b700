file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# Of the engine, benchmarks use only the header benchmark.hpp, and so link no MPI.
gpupath_library(benchmarks SOURCES ${sources} USES gpupath_core gpupath_cuda)
target_include_directories(gpupath_benchmarks PUBLIC ${PROJECT_SOURCE_DIR})
# Else the copy loop becomes a call to memcpy, whose stores bypass the cache only at some sizes.
set_source_files_properties(stream_kernels.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-builtin;-funroll-loops")
# Each benchmark is written with the same few names.
set_target_properties(gpupath_benchmarks PROPERTIES UNITY_BUILD OFF)
