# Fetches the web page's packages, and sets page_is_built. Many management nodes reach no npm
# registry, so by default a failure costs the page and nothing else.
set(page_is_built OFF)
if(NOT PERFMGR_PAGE)
  return()
endif()

find_program(NPM npm)
set(page_folder ${PROJECT_SOURCE_DIR}/perfmgr/web)
set(wanted_packages ${page_folder}/package-lock.json)
set(fetched_packages ${page_folder}/node_modules/.package-lock.json)
set(problem "")

if(NOT NPM)
  set(problem "npm is not installed.")
elseif(${wanted_packages} IS_NEWER_THAN ${fetched_packages})
  set(npm_options --include=dev --prefer-offline --engine-strict --loglevel=error)
  if(PERFMGR_PAGE STREQUAL "AUTO")
    # Behind a firewall that drops packets, npm would try for a quarter of an hour.
    list(APPEND npm_options --fetch-timeout=20000 --fetch-retries=0)
  endif()
  message(NOTICE "Fetching the web page's packages with npm")
  execute_process(COMMAND ${NPM} ci ${npm_options} WORKING_DIRECTORY ${page_folder}
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    string(REGEX MATCH "[^\n]*\n?[^\n]*\n?[^\n]*" complaint "${complaint}")
    set(problem "npm could not fetch its packages:\n${complaint}")
  endif()
endif()

set(advice "It needs Node.js 18 and an npm registry: see \"The web page\" in docs/internals/building.md.")
if(NOT problem)
  set(page_is_built ON)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    ${wanted_packages} ${fetched_packages})
elseif(PERFMGR_PAGE STREQUAL "AUTO")
  message(NOTICE "Building everything but the web page, because ${problem}\n${advice}")
else()
  message(FATAL_ERROR "The web page cannot be built, because ${problem}\n${advice}")
endif()
