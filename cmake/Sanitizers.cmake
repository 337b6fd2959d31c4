# The builds that docs/testing.md describes. Each has a folder of its own, and is made to compile quickly.

set(TENSORD_SANITIZER "" CACHE STRING "address (with UBSan, and coverage for libFuzzer) or thread; needs Clang")
if(NOT TENSORD_SANITIZER)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "TENSORD_SANITIZER needs Clang; use ./dev sanitize")
endif()

if(TENSORD_SANITIZER STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all)
  add_compile_options(-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unchecked.txt)
  # ASan cannot see an index that is out of range but within a vector's capacity or a span's buffer.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(TENSORD_SANITIZER STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "TENSORD_SANITIZER is '${TENSORD_SANITIZER}'; use address or thread")
endif()
add_compile_options(${sanitizers} -gline-tables-only -w)  # The release build enforces the warnings.
add_link_options(${sanitizers})
add_compile_definitions(TENSORD_SANITIZED)
set(CMAKE_CXX_FLAGS_RELEASE -O0)

function(tensord_tune_sanitized_targets)
  if(TENSORD_SANITIZER STREQUAL "address")
    # Where the tests and the fuzzers spend their time.
    foreach(target tensord_core tensord_kernels_baseline)
      target_compile_options(${target} PRIVATE -O1)
    endforeach()
    foreach(target tensord_client tensord_core tensord_server)
      target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link
                                               -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/cmake/uncovered.txt)
    endforeach()
  endif()
endfunction()
cmake_language(DEFER CALL tensord_tune_sanitized_targets)
