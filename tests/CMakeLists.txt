find_package(Catch2 REQUIRED)
find_package(Python3 REQUIRED)
include(Catch)

add_library(test_main STATIC support/main.cpp)
target_include_directories(test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_main PUBLIC Catch2::Catch2)

# perfmgr_test(NAME libraries...)
# Makes the sources in the current folder the Catch2 program build/tests/NAME_test.
function(perfmgr_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE test_main ${ARGN})
  # Optimising assertion macros takes longer than running them.
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  catch_discover_tests(${name}_test TEST_PREFIX "${name}: " WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

perfmgr_subfolders()

# Each of these drives the built programs from outside.
file(GLOB scripts CONFIGURE_DEPENDS integration/test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME "integration: ${name}" COMMAND Python3::Interpreter ${script} -v)
  set_tests_properties("integration: ${name}" PROPERTIES
    ENVIRONMENT PERFMGR_BUILD=${PROJECT_BINARY_DIR} LABELS integration TIMEOUT 1800)
endforeach()
