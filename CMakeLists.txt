cmake_minimum_required(VERSION 3.25)
project(tensord VERSION 0.1.0 DESCRIPTION "The Keras backend as a gRPC service" LANGUAGES CXX)

# As a part of another project, tensord builds the client library and nothing else.
include(CMakeDependentOption)
option(TENSORD_BUILD_SERVER "Build the engine and the server" ${PROJECT_IS_TOP_LEVEL})
option(TENSORD_BUILD_TENSORCTL "Build the command-line client" ${TENSORD_BUILD_SERVER})
option(TENSORD_BUILD_EXAMPLES "Build the C++ examples" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(TENSORD_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL}
                       "TENSORD_BUILD_SERVER;TENSORD_BUILD_TENSORCTL;TENSORD_BUILD_EXAMPLES" OFF)
option(TENSORD_WERROR "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/BuildSettings.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Unity.cmake)

find_package(Threads REQUIRED)
find_package(fmt CONFIG REQUIRED)
# It finds Protocol Buffers too, in the way that it was built for: asking for them first can clash with that.
find_package(gRPC CONFIG REQUIRED)
if(absl_VERSION VERSION_GREATER_EQUAL 20240116)
  # Without this, gRPC's headers call a destructor of Abseil's mutex that its release builds leave out.
  set_property(TARGET gRPC::grpc++ APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS NDEBUG)
endif()

add_subdirectory(proto)
add_subdirectory(client)
if(TENSORD_BUILD_SERVER)
  add_subdirectory(core)
  add_subdirectory(server)
  add_subdirectory(tools)
endif()
if(TENSORD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(packaging)
endif()
