cmake_minimum_required(VERSION 3.22)
project(gpupath VERSION 0.1.0 LANGUAGES CXX)

option(GPUPATH_CUDA "Use a CUDA toolkit if one is found" ON)
option(GPUPATH_TESTS "Build the tests" OFF)
option(GPUPATH_WERROR "Treat warnings as errors" OFF)
option(GPUPATH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A folder compiles, and is linted, as one unit, which is several times quicker. So the names that
# its files keep to themselves must differ.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these on any "literal" + std::string, and on moving a std::variant.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(GPUPATH_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUPATH_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)

# gpupath_library(NAME SOURCES ... USES ...): one folder's target, gpupath_NAME.
function(gpupath_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(gpupath_${name} STATIC ${arg_SOURCES})
  target_include_directories(gpupath_${name} PUBLIC ${PROJECT_SOURCE_DIR}/harness)
  target_link_libraries(gpupath_${name} PUBLIC ${arg_USES})
endfunction()

add_subdirectory(harness)
add_subdirectory(benchmarks)
if(GPUPATH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
