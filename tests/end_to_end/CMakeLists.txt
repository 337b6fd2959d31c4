find_package(nlohmann_json CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
tensord_add_test(
  tensord_end_to_end_test
  SOURCES ${sources}
  LIBRARIES tensord_core tensord_health_messages tensord_inference_messages tensord_reflection_messages
            tensord_services tensord_test_support nlohmann_json::nlohmann_json)
