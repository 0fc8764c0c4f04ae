# The tests are in perfmgr/web/test, beside the packages that they need.
if(page_is_built)
  add_test(NAME "integration: page" COMMAND ${NPM} test --silent
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/perfmgr/web)
  set_tests_properties("integration: page" PROPERTIES
    ENVIRONMENT PERFMGR_BUILD=${PROJECT_BINARY_DIR} LABELS integration TIMEOUT 1800)
endif()
