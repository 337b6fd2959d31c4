find_package(CLI11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(tensorctl ${sources})
target_include_directories(tensorctl PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tensorctl PRIVATE TENSORD_VERSION="${PROJECT_VERSION}")
# Its time goes to the library and the server, and CLI11 takes three times as long to compile optimised.
target_compile_options(tensorctl PRIVATE -O0)
target_link_libraries(tensorctl PRIVATE tensord::client tensord_messages CLI11::CLI11 fmt::fmt)

install(TARGETS tensorctl)
