# Their time goes to the client library and the server, so they are built unoptimised, as tests are.
add_library(tensord_soak STATIC soak.cc soak_client.cc soak_report.cc squeeze.cc ../../end_to_end/api.cc)
tensord_unify_by_folder(tensord_soak)
target_compile_options(tensord_soak PUBLIC -O0)
target_link_libraries(tensord_soak PUBLIC tensord::client tensord_health_messages tensord_services tensord_test_support
                                          fmt::fmt)

tensord_add_test(soak_test SOURCES soak_test.cc LIBRARIES tensord_soak)

add_executable(tensord_load_bench EXCLUDE_FROM_ALL isolation.cc long_work.cc main.cc)
target_link_libraries(tensord_load_bench PRIVATE tensord_soak)
