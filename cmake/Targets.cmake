# perfmgr_library(NAME [PUBLIC libraries...] [PRIVATE libraries...])
# Makes the sources in and below the current folder the static library perfmgr_NAME.
function(perfmgr_library name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(extension|node_modules)/[^/]*$")
  add_library(perfmgr_${name} STATIC ${sources})
  target_include_directories(perfmgr_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(perfmgr_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# Adds every folder below the current one that has a CMakeLists.txt.
function(perfmgr_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
