set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tensord/v1/*.proto)

set(message_sources)
set(service_sources)
foreach(proto IN LISTS protos)
  string(REGEX REPLACE "\\.proto$" "" stem ${generated}/${proto})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(grpc_flags)
  list(APPEND message_sources ${stem}.pb.cc)
  if(proto MATCHES "_service\\.proto$")
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    list(APPEND service_sources ${stem}.grpc.pb.cc)
    set(grpc_flags --grpc_out=${generated} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND protobuf::protoc -I. --cpp_out=${generated} ${grpc_flags} ${proto}
    DEPENDS ${protos}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
endforeach()

add_library(tensord_messages STATIC ${message_sources})
target_include_directories(tensord_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(tensord_messages PUBLIC protobuf::libprotobuf)
target_compile_options(tensord_messages PRIVATE -w)
set_target_properties(tensord_messages PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The generated stubs are for the tests. The server and the client both work from the descriptors.
add_library(tensord_services STATIC EXCLUDE_FROM_ALL ${service_sources})
target_link_libraries(tensord_services PUBLIC tensord_messages gRPC::grpc++)
target_compile_options(tensord_services PRIVATE -w)
tensord_unify_by_folder(tensord_services)

# The Open Inference Protocol stays out of the client, whose users may link a copy of their own.
if(TENSORD_BUILD_SERVER)
  add_custom_command(
    OUTPUT ${generated}/inference/inference.pb.cc ${generated}/inference/inference.pb.h
    COMMAND protobuf::protoc -I. --cpp_out=${generated} inference/inference.proto
    DEPENDS inference/inference.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  add_library(tensord_inference_messages STATIC ${generated}/inference/inference.pb.cc)
  target_include_directories(tensord_inference_messages SYSTEM PUBLIC ${generated})
  target_link_libraries(tensord_inference_messages PUBLIC protobuf::libprotobuf)
  target_compile_options(tensord_inference_messages PRIVATE -w)
endif()
