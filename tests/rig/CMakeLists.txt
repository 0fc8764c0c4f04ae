file(GLOB sources CONFIGURE_DEPENDS overlay/*.cpp)
add_library(rig_overlay MODULE ${sources})
target_include_directories(rig_overlay PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rig_overlay PRIVATE PkgConfig::ibmad Threads::Threads ${CMAKE_DL_LIBS})

add_executable(rig_bare_loop bare_loop.cpp)
target_link_libraries(rig_bare_loop PRIVATE PkgConfig::ibumad)

foreach(target rig_overlay rig_bare_loop)
  # The overlay is preloaded into programs that were built without sanitizers.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
