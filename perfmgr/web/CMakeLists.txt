option(PERFMGR_PAGE "Build the web page, if npm is installed" ON)
find_program(NPM npm)

perfmgr_library(web)

if(NOT PERFMGR_PAGE OR NOT NPM)
  message(NOTICE "The web page is left out: it needs npm, and PERFMGR_PAGE to be ON.")
  file(CONFIGURE OUTPUT no_page/page_assets.inc CONTENT "")
  target_include_directories(perfmgr_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/no_page)
  return()
endif()

set(installed ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)
add_custom_command(OUTPUT ${installed} DEPENDS package-lock.json
  COMMAND ${NPM} ci --include=dev --prefer-offline --loglevel=error
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Installing the web page's packages (with no registry, set -DPERFMGR_PAGE=OFF)")

set(assets ${CMAKE_CURRENT_BINARY_DIR}/page_assets.inc)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT ${assets} DEPENDS ${installed} bundle.js ${page_sources}
  COMMAND ${NPM} run --silent bundle -- ${assets}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the web page" VERBATIM)
target_sources(perfmgr_web PRIVATE ${assets})
target_include_directories(perfmgr_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

install(FILES node_modules/uplot/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME uPlot-licence)
