find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

# All the messages are linked, used or not, so that the tests find every RPC in the descriptors.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
tensord_add_test(
  tensord_access_test
  SOURCES ${sources} $<TARGET_OBJECTS:tensord_messages> $<TARGET_OBJECTS:tensord_inference_messages>
  LIBRARIES tensord::client tensord_health_messages tensord_server tensord_test_support nlohmann_json::nlohmann_json
            OpenSSL::Crypto)
target_compile_definitions(tensord_access_test PRIVATE TENSORCTL_PATH="$<TARGET_FILE:tensorctl>")
add_dependencies(tensord_access_test tensorctl)
