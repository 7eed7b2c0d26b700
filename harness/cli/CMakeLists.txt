set(survey ${PROJECT_SOURCE_DIR}/configs/survey.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${survey})
file(READ ${survey} GPUPATH_SURVEY)
file(RELATIVE_PATH data_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/gpupath)
configure_file(build_settings.hpp.in build_settings.hpp @ONLY)

gpupath_library(cli SOURCES inputs.cpp installation.cpp options.cpp osu_arguments.cpp recorder.cpp
                            resumption.cpp sides.cpp
                USES gpupath_benchmarks gpupath_config gpupath_launch gpupath_report gpupath_store
                     gpupath_import gpupath_topology)
target_link_libraries(gpupath_cli PRIVATE CLI11::CLI11)
target_include_directories(gpupath_cli PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

add_executable(gpupath main.cpp become_rank.cpp check.cpp compare.cpp doctor.cpp import.cpp load.cpp
               list.cpp plan.cpp probe.cpp report.cpp run.cpp show.cpp submit.cpp topo.cpp version.cpp)
target_link_libraries(gpupath PRIVATE gpupath_cli)

add_executable(gpupath-rank rank_main.cpp run_drop_in.cpp run_in_place.cpp serve_driver.cpp)
target_link_libraries(gpupath-rank PRIVATE gpupath_cli gpupath_engine)
add_dependencies(gpupath gpupath-rank)

set_target_properties(gpupath gpupath-rank PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
