find_package(Eigen3 CONFIG REQUIRED)
# oneDNN is only a reference. Its own CMake package also asks for OpenCL, which we do not use.
find_path(DNNL_INCLUDE_DIR dnnl.hpp REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)

# The code to beat gets every advantage that this machine offers.
add_library(tensord_bench_references OBJECT EXCLUDE_FROM_ALL references.cc)
target_compile_options(tensord_bench_references PRIVATE -O3 -march=native $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_compile_definitions(tensord_bench_references PRIVATE EIGEN_NO_DEBUG)
target_include_directories(tensord_bench_references PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(tensord_bench_references SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
target_link_libraries(tensord_bench_references PRIVATE Eigen3::Eigen ${DNNL_LIBRARY} gomp)

add_executable(echo_server EXCLUDE_FROM_ALL echo_server.cc)
target_link_libraries(echo_server PRIVATE tensord_services)

add_executable(tensord_bench EXCLUDE_FROM_ALL comparison.cc engine.cc loops.cc main.cc scaling.cc store.cc wire.cc
                                              ../core/workbench.cc ../end_to_end/api.cc)
target_link_libraries(tensord_bench PRIVATE tensord_bench_references tensord_server tensord_services tensord_health_messages
                                            tensord_test_support)
target_compile_definitions(tensord_bench PRIVATE TENSORCTL_PATH="$<TARGET_FILE:tensorctl>"
                                                 ECHO_SERVER_PATH="$<TARGET_FILE:echo_server>")
add_dependencies(tensord_bench echo_server tensorctl)

add_subdirectory(load)
add_subdirectory(peers)
