add_executable(fuzz fuzz.cpp parsers.cpp)
target_compile_definitions(fuzz PRIVATE SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz PRIVATE gpupath_harness -fsanitize=fuzzer)
