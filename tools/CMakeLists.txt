add_library(tensord_op_text STATIC op_text.cc python_text.cc source_text.cc)
tensord_unify_by_folder(tensord_op_text)
target_link_libraries(tensord_op_text PUBLIC tensord_core)
target_compile_options(tensord_op_text PRIVATE -O0)

add_executable(generate_ops generate_ops.cc)
target_link_libraries(generate_ops PRIVATE tensord_op_text)
set_target_properties(generate_ops PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The output is checked in, so that the client builds without the engine. A test fails when it is out of date.
add_custom_target(update_ops COMMAND generate_ops ${PROJECT_SOURCE_DIR} VERBATIM)

# The Python package's messages are checked in too, so that installing it needs no protoc.
file(GLOB api_files ${PROJECT_SOURCE_DIR}/proto/tensord/v1/*.proto)
add_custom_target(
  update_python_messages
  COMMAND protoc --proto_path=${PROJECT_SOURCE_DIR}/proto --python_out=. --pyi_out=. ${api_files}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/client/python/src
  VERBATIM)
