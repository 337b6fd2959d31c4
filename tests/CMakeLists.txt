find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# tensord_add_test(NAME SOURCES ... LIBRARIES ...) builds one GoogleTest program, unoptimised so that it compiles
# quickly, and registers its tests. They run in the project's root, so data is at tests/data.
function(tensord_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(models)
add_subdirectory(concurrency)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(python)
add_subdirectory(access)
add_subdirectory(end_to_end)
add_subdirectory(replicas)
add_subdirectory(fuzz)
add_subdirectory(manual)
add_subdirectory(bench)
