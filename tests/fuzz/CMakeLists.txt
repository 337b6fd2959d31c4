find_package(nlohmann_json CONFIG REQUIRED)

# Every build knows these sources, for clang-tidy's sake.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(tensord_fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources} ../end_to_end/conformance_corpus.cc)
tensord_unify_by_folder(tensord_fuzz_targets)
target_link_libraries(tensord_fuzz_targets PUBLIC tensorctl_formats tensord_server nlohmann_json::nlohmann_json)

if(TENSORD_SANITIZER STREQUAL "address")
  add_executable(tensord_fuzz)
  target_link_libraries(tensord_fuzz PRIVATE tensord_fuzz_targets)
  target_link_options(tensord_fuzz PRIVATE -fsanitize=fuzzer)
endif()
