file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# Of the engine, benchmarks use only the header benchmark.hpp, and so link no MPI.
gpupath_library(benchmarks SOURCES ${sources} USES gpupath_core gpupath_cuda)
target_include_directories(gpupath_benchmarks PUBLIC ${PROJECT_SOURCE_DIR})
