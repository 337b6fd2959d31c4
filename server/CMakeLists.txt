find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL 14 REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
# Not every distribution has civetweb's CMake package.
find_path(CIVETWEB_INCLUDE_DIR civetweb.h REQUIRED)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)

find_path(GRPC_PROTO_DIR grpc/reflection/v1/reflection.proto PATHS /usr/share/grpc-proto /usr/local/share/grpc-proto
          REQUIRED)

# tensord_add_grpc_messages(NAME STEM...) compiles protos of gRPC's standard services.
function(tensord_add_grpc_messages name)
  add_library(${name} OBJECT)
  foreach(stem IN LISTS ARGN)
    add_custom_command(
      OUTPUT ${stem}.pb.cc ${stem}.pb.h
      COMMAND protobuf::protoc -I${GRPC_PROTO_DIR} --cpp_out=. ${stem}.proto
      DEPENDS ${GRPC_PROTO_DIR}/${stem}.proto
      VERBATIM)
    target_sources(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.cc)
  endforeach()
  target_include_directories(${name} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf)
  target_compile_options(${name} PRIVATE -w)
endfunction()
tensord_add_grpc_messages(tensord_health_messages grpc/health/v1/health)
tensord_add_grpc_messages(tensord_reflection_messages grpc/reflection/v1/reflection grpc/reflection/v1alpha/reflection)

file(GLOB sources CONFIGURE_DEPENDS stores/*.cc)
add_library(tensord_stores STATIC ${sources})
tensord_unify_by_folder(tensord_stores)
target_compile_definitions(tensord_stores PUBLIC TENSORD_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensord_stores PUBLIC tensord_core PRIVATE PostgreSQL::PostgreSQL SQLite::SQLite3)

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
list(FILTER sources EXCLUDE REGEX "/server/stores/[^/]*$")
add_library(tensord_server STATIC ${sources})
tensord_unify_by_folder(tensord_server)
target_include_directories(tensord_server SYSTEM PRIVATE ${CIVETWEB_INCLUDE_DIR})
target_link_libraries(
  tensord_server
  PUBLIC tensord_core tensord_inference_messages tensord_messages tensord_stores gRPC::grpc++ prometheus-cpp::core
  PRIVATE tensord_health_messages tensord_reflection_messages CLI11::CLI11 nlohmann_json::nlohmann_json OpenSSL::SSL
          spdlog::spdlog ${CIVETWEB_LIBRARY})
if(NOT TENSORD_SANITIZER)
  find_library(TCMALLOC_LIBRARY tcmalloc_minimal REQUIRED)
  target_link_libraries(tensord_server PRIVATE ${TCMALLOC_LIBRARY})
  target_compile_definitions(tensord_server PRIVATE TENSORD_TCMALLOC)
endif()
foreach(part globals initialize sink_registry)  # Only a newer Abseil has these, and only a newer gRPC needs them.
  target_link_libraries(tensord_server PRIVATE $<TARGET_NAME_IF_EXISTS:absl::log_${part}>)
endforeach()
# Flags are parsed once, so CLI11 is barely optimised. Not -O0: the linker may keep this file's copy of any inline
# function, such as std::string's, for the whole server.
set_source_files_properties(config/options.cc PROPERTIES COMPILE_OPTIONS $<IF:$<BOOL:${TENSORD_SANITIZER}>,-O0,-O1>)

add_executable(tensord main.cc)
target_link_libraries(tensord PRIVATE tensord_server)
