find_package(absl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(leveldb CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Snappy CONFIG REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
# CMake's module for HDF5 needs a C compiler, and libzip's package needs its command-line tools.
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

# The messages of the formats that core reads and writes. They are no part of the API.
file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_library(tensord_formats STATIC)
foreach(proto IN LISTS protos)
  string(REGEX REPLACE "\\.proto$" "" stem ${generated}/${proto})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h
    COMMAND protobuf::protoc -I. --cpp_out=${generated} ${proto}
    DEPENDS ${PROJECT_SOURCE_DIR}/${proto}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)
  target_sources(tensord_formats PRIVATE ${stem}.pb.cc)
endforeach()
target_include_directories(tensord_formats SYSTEM PUBLIC ${generated})
target_link_libraries(tensord_formats PUBLIC protobuf::libprotobuf)
target_compile_options(tensord_formats PRIVATE -w)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/kernels/cpu/")
add_library(tensord_core STATIC ${sources})
tensord_unify_by_folder(tensord_core)
target_include_directories(tensord_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tensord_core SYSTEM PRIVATE ${HDF5_INCLUDE_DIR})
target_link_libraries(
  tensord_core
  PUBLIC fmt::fmt tensord_formats Threads::Threads
  PRIVATE absl::cleanup hwy::hwy_contrib leveldb::leveldb nlohmann_json::nlohmann_json OpenSSL::Crypto Snappy::snappy
          ${HDF5_LIBRARY} ${ISAL_LIBRARY} ${ZIP_LIBRARY})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  find_library(MVEC_LIBRARY mvec REQUIRED)
  target_link_libraries(tensord_core PRIVATE ${MVEC_LIBRARY})
endif()
# Its loops copy elements of any dtype as integers.
set_source_files_properties(kernels/layout.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-strict-aliasing")
# These leave their large products to the kernel builds, so one build of Eigen serves every instruction set.
get_target_property(eigen_headers Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set_source_files_properties(kernels/linear_algebra.cc kernels/orthogonal_factors.cc PROPERTIES
                            COMPILE_OPTIONS "-isystem${eigen_headers};-DEIGEN_DONT_PARALLELIZE;-DEIGEN_NO_DEBUG")

# Without this, GCC leaves the long dependent sequences of exp and the like one after another, and they run far slower.
set_source_files_properties(kernels/cpu/attention.cc kernels/cpu/map.cc kernels/cpu/softmax.cc PROPERTIES
                            COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns>")

# Builds kernels/cpu with the given compiler flags. The linker would merge the inline functions of different builds, and
# so run AVX code on older CPUs. To prevent that, each build is linked into one object whose symbols are all made local,
# except its KernelSet.
function(tensord_add_kernel_build name)
  set(symbol tensord_kernels_${name})
  file(GLOB sources CONFIGURE_DEPENDS kernels/cpu/*.cc)
  add_library(${symbol} OBJECT ${sources})
  target_include_directories(${symbol} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${symbol} PRIVATE Eigen3::Eigen fmt::fmt)
  target_compile_definitions(${symbol} PRIVATE TENSORD_KERNEL_NAME="${name}" TENSORD_KERNEL_SYMBOL=${symbol}
                                               EIGEN_FAST_MATH=0 EIGEN_DONT_PARALLELIZE EIGEN_NO_DEBUG)
  # None of the -f flags changes a result: they let loops vectorise, and keep a loop's tail rounding like its body.
  target_compile_options(${symbol} PRIVATE $<$<STREQUAL:${TENSORD_SANITIZER},>:-O3>
                         -fno-math-errno -fno-trapping-math -ffp-contract=off ${ARGN}
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized> -Wno-ignored-attributes)
  if(TENSORD_SANITIZER)  # It is the only build.
    target_sources(tensord_core PRIVATE $<TARGET_OBJECTS:${symbol}>)
    return()
  endif()

  set(sealed ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.o)
  add_custom_command(
    OUTPUT ${sealed}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${sealed} $<TARGET_OBJECTS:${symbol}>
    # Inline variables, the statics of inline functions and their guards can be made local only once they are weak.
    COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_ZN7tensord4core3cpu* --weaken-symbol=_ZZ*
            --weaken-symbol=_ZGVZ* ${sealed}
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=${symbol} ${sealed}
    DEPENDS ${symbol} $<TARGET_OBJECTS:${symbol}>
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(tensord_core PRIVATE ${sealed})
endfunction()

tensord_add_kernel_build(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT TENSORD_SANITIZER)
  tensord_add_kernel_build(avx2 -march=x86-64-v3)
  tensord_add_kernel_build(avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()
