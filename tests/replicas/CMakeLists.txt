file(GLOB sources CONFIGURE_DEPENDS *.cc)
tensord_add_test(
  tensord_replicas_test
  SOURCES ${sources} ../access/secrets.cc
  LIBRARIES tensord::client tensord_test_support)
