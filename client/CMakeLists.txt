include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
add_library(tensord_client STATIC ${sources})
add_library(tensord::client ALIAS tensord_client)
set_target_properties(tensord_client PROPERTIES EXPORT_NAME client)
target_compile_features(tensord_client PUBLIC cxx_std_20)
target_include_directories(
  tensord_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tensord_client PRIVATE tensord_messages gRPC::grpc++ fmt::fmt)

if(TENSORD_BUILD_TENSORCTL)
  add_subdirectory(tensorctl)
endif()
if(TENSORD_BUILD_EXAMPLES)
  foreach(example demo fine_tune train_digits)
    add_executable(tensord_${example} examples/${example}.cc)
    target_link_libraries(tensord_${example} PRIVATE tensord::client)
  endforeach()
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tensord)
write_basic_package_version_file(tensord-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS tensord_client tensord_messages EXPORT tensord-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT tensord-targets NAMESPACE tensord:: DESTINATION ${package_dir})
install(FILES tensord-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tensord-config-version.cmake DESTINATION ${package_dir})
