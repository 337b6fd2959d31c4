# A project of someone else's, which takes tensord from where it is installed, or else from TENSORD_URL.
cmake_minimum_required(VERSION 3.25)
project(classify LANGUAGES CXX)

if(TENSORD_URL)
  include(FetchContent)
  FetchContent_Declare(tensord GIT_REPOSITORY ${TENSORD_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tensord)
else()
  find_package(tensord 0.1 REQUIRED)
endif()

add_executable(classify classify.cc)
target_link_libraries(classify PRIVATE tensord::client)
