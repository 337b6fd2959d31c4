# The package has no native code of its own for a sanitizer to look at.
if(TENSORD_SANITIZER)
  return()
endif()

add_test(NAME Python.Package COMMAND ${TENSORD_TEST_PYTHON} -B -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR})
set(environment PYTHONPATH=${PROJECT_SOURCE_DIR}/client/python/src TENSORD_TEST_SERVER=$<TARGET_FILE:tensord>)
set_tests_properties(Python.Package PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
