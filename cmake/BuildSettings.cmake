set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  # Libraries from outside the system's folders are still found once the programs are installed.
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # Only the kernels gain from -O3, and they ask for it. Assertions stay on: none is in an inner loop.
  set(CMAKE_CXX_FLAGS_RELEASE -O2)

  # A folder's unit includes its sources by their whole paths, which would get into assertions and so spoil the cache.
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  find_program(CCACHE_PROGRAM ccache)
  if(CCACHE_PROGRAM)
    # Relative paths let clones in different folders share one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE_PROGRAM})
  endif()
  find_program(MOLD_PROGRAM mold)
  if(MOLD_PROGRAM)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

# Designated initializers leave out the fields that keep their defaults, which -Wextra would report.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# g++ 12 reports overlapping copies in `"text" + std::string` that cannot happen (GCC bug 105651).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(TENSORD_WERROR)
  add_compile_options(-Werror)
endif()
