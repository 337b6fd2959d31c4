# What `cmake --install` installs, and the .deb that is made of it. No file names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

# The installed client is a shared library, so that its users need the headers of neither gRPC nor fmt.
add_library(tensord_shared_client SHARED $<TARGET_OBJECTS:tensord_client>)
set_target_properties(
  tensord_shared_client
  PROPERTIES EXPORT_NAME client OUTPUT_NAME tensord
             VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(tensord_shared_client PUBLIC cxx_std_20)
target_link_libraries(tensord_shared_client PRIVATE $<TARGET_PROPERTY:tensord_client,LINK_LIBRARIES>)
install(TARGETS tensord_shared_client EXPORT tensord-config INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/client/include/ TYPE INCLUDE)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tensord)
install(EXPORT tensord-config NAMESPACE tensord:: DESTINATION ${cmake_folder})
write_basic_package_version_file(tensord-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tensord-config-version.cmake DESTINATION ${cmake_folder})

install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/tensord DESTINATION ${CMAKE_INSTALL_DATADIR}/tensord/proto)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

if(NOT TENSORD_BUILD_SERVER)
  return()
endif()
install(TARGETS tensord)
install(FILES tensord.service DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tensord developers")
set(CPACK_PACKAGE_DESCRIPTION "tensord holds sessions of variables and symbolic graphs, which any gRPC client
creates, evaluates, trains and checkpoints. This package has the server,
tensorctl, the C++ client library with its headers, and the proto files.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libeigen3-dev)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
include(CPack)
