find_package(CLI11 CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
# libedit has no CMake package, and that of libzip needs its command-line tools.
find_path(EDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

# The readers and writers of files are a library, for the tests and the fuzzer.
file(GLOB sources CONFIGURE_DEPENDS formats/*.cc text/parse.cc)
add_library(tensorctl_formats STATIC ${sources})
tensord_unify_by_folder(tensorctl_formats)
target_include_directories(tensorctl_formats PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tensorctl_formats SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
target_link_libraries(
  tensorctl_formats
  PUBLIC tensord::client fmt::fmt
  PRIVATE tensord_messages Iconv::Iconv nlohmann_json::nlohmann_json ${ZIP_LIBRARY})

foreach(shell bash zsh fish)
  file(READ completion/tensorctl.${shell} ${shell}_script)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS completion/tensorctl.${shell})
endforeach()
configure_file(completion/scripts.h.in generated/completion_scripts.h @ONLY)

file(GLOB sources CONFIGURE_DEPENDS main.cc commands/*.cc completion/*.cc invoking/*.cc shell/*.cc text/*.cc)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/text/parse.cc)
add_executable(tensorctl ${sources})
tensord_unify_by_folder(tensorctl)
target_include_directories(tensorctl SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated ${EDIT_INCLUDE_DIR})
target_compile_definitions(tensorctl PRIVATE TENSORD_VERSION="${PROJECT_VERSION}")
# Its time goes to the libraries and the server, and CLI11 takes three times as long to compile optimised.
target_compile_options(tensorctl PRIVATE -O0)
target_link_libraries(tensorctl PRIVATE tensorctl_formats tensord_messages CLI11::CLI11 nlohmann_json::nlohmann_json ${EDIT_LIBRARY})

install(TARGETS tensorctl)
install(FILES completion/tensorctl.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tensorctl)
install(FILES completion/tensorctl.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh looks in the first below /usr, and every zsh in the second below /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES completion/tensorctl.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder} RENAME _tensorctl)
endforeach()
