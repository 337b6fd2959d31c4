tensord_add_test(client_value_test SOURCES array_test.cc keras_config_test.cc npy_test.cc LIBRARIES tensord::client)
tensord_add_test(client_wire_test SOURCES wire_test.cc LIBRARIES tensord::client tensord_services)
tensord_add_test(client_control_flow_test SOURCES control_flow_test.cc LIBRARIES tensord::client tensord_test_support)

tensord_add_test(
  client_test
  SOURCES checkpoint_test.cc file_test.cc function_test.cc large_test.cc object_test.cc session_test.cc tensor_test.cc
          tensorctl_objects_test.cc tensorctl_test.cc
  LIBRARIES tensord::client tensord_test_support)
target_compile_definitions(
  client_test PRIVATE TENSORCTL_PATH="$<TARGET_FILE:tensorctl>" TENSORD_DEMO_PATH="$<TARGET_FILE:tensord_demo>"
                      TENSORD_TRAIN_DIGITS_PATH="$<TARGET_FILE:tensord_train_digits>")
add_dependencies(client_test tensorctl tensord_demo tensord_train_digits)

find_package(nlohmann_json CONFIG REQUIRED)
tensord_add_test(
  client_precision_test
  SOURCES precision_test.cc ${PROJECT_SOURCE_DIR}/client/tensorctl/commands/deviation.cc
  LIBRARIES tensord::client tensord_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(client_precision_test PRIVATE TENSORCTL_PATH="$<TARGET_FILE:tensorctl>")
add_dependencies(client_precision_test tensorctl)

find_package(SQLite3 REQUIRED)
tensord_add_test(
  client_model_test
  SOURCES model_test.cc tensorctl_models_test.cc traced_model_test.cc training_test.cc
  LIBRARIES tensord::client tensord_test_support SQLite::SQLite3)
target_compile_definitions(client_model_test PRIVATE TENSORCTL_PATH="$<TARGET_FILE:tensorctl>"
                                                     TENSORD_FINE_TUNE_PATH="$<TARGET_FILE:tensord_fine_tune>")
add_dependencies(client_model_test tensorctl tensord_fine_tune)

tensord_add_test(
  tensorctl_test
  SOURCES tensorctl_files_test.cc tensorctl_formats_test.cc tensorctl_shell_test.cc text_formats_test.cc
          text_models_test.cc
  LIBRARIES tensorctl_formats tensord_test_support)
target_compile_definitions(tensorctl_test PRIVATE TENSORCTL_PATH="$<TARGET_FILE:tensorctl>")
add_dependencies(tensorctl_test tensorctl)

tensord_add_test(client_holder_test SOURCES holder_test.cc LIBRARIES tensord::client tensord_test_support)
tensord_add_test(client_retry_test SOURCES retry_test.cc LIBRARIES tensord::client tensord_test_support)

tensord_add_test(op_text_test SOURCES op_text_test.cc LIBRARIES tensord_op_text)
add_test(NAME GeneratedOps.AreUpToDate COMMAND generate_ops --check ${PROJECT_SOURCE_DIR})

find_package(Eigen3 CONFIG REQUIRED)
tensord_add_test(client_eigen_test SOURCES eigen_test.cc LIBRARIES tensord::client Eigen3::Eigen)
