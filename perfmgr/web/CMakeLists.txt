perfmgr_library(web)
set(assets ${CMAKE_CURRENT_BINARY_DIR}/page_assets.inc)

if(NOT page_is_built)
  file(REMOVE ${assets})
  file(CONFIGURE OUTPUT no_page/page_assets.inc CONTENT "")
  target_include_directories(perfmgr_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/no_page)
  return()
endif()

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT ${assets} DEPENDS package-lock.json bundle.js ${page_sources}
  COMMAND ${NPM} run --silent bundle -- ${assets}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the web page" VERBATIM)
target_sources(perfmgr_web PRIVATE ${assets})
target_include_directories(perfmgr_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

install(FILES node_modules/uplot/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME uPlot-licence)
