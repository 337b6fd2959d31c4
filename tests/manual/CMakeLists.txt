set(tools ${PROJECT_SOURCE_DIR}/tools/reference)
set(python ${TENSORD_TEST_PYTHON} -B)

# The output is checked in, so that the manual can be read without a build. A test fails when it is out of date.
set(generate_reference ${python} ${tools}/main.py
    --server=$<TARGET_FILE:tensord> --protoc=$<TARGET_FILE:protobuf::protoc>)
add_custom_target(update_reference COMMAND ${generate_reference} DEPENDS tensord VERBATIM)

# The rest tests the text, which a sanitizer does not change.
if(TENSORD_SANITIZER)
  return()
endif()

# The README's C++ becomes the body of a program that takes the server's address.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)
file(READ ${PROJECT_SOURCE_DIR}/README.md readme)
string(REGEX REPLACE ".*```cpp\n([^`]*)```.*" "\\1" example "${readme}")
string(REPLACE "\"127.0.0.1:50051\"" "argv[1]" example "${example}")
file(CONFIGURE OUTPUT readme_example.cc @ONLY CONTENT [[
#include <tensord/tensord.h>

#include <iostream>

int main(int, char** argv) {
@example@}
]])
add_executable(tensord_readme_example ${CMAKE_CURRENT_BINARY_DIR}/readme_example.cc)
target_compile_options(tensord_readme_example PRIVATE -O0)
target_link_libraries(tensord_readme_example PRIVATE tensord::client)

function(add_manual_test name)
  add_test(NAME Manual.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(
    Manual.${name} PROPERTIES
    TIMEOUT 600
    ENVIRONMENT "PYTHONPATH=${tools}:${PROJECT_SOURCE_DIR}/client/python/src;TENSORCTL=$<TARGET_FILE:tensorctl>")
endfunction()

# Debian has none of the tools that are left out here; `./dev interop` uses them.
set(follow ${python} tests/manual/follow.py --programs=$<TARGET_FILE_DIR:tensord>)
add_manual_test(Readme ${follow} README.md --without grpcurl KERAS_BACKEND keras-tensord
                --cpp-example=$<TARGET_FILE:tensord_readme_example>)
add_manual_test(Guide ${follow} docs/guide.md --without=tritonclient)
add_manual_test(ReferenceIsUpToDate ${generate_reference} --check)
add_manual_test(LinksAndNames ${python} -m pytest --quiet -p no:cacheprovider tests/manual)
