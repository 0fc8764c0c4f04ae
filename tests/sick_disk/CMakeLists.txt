add_library(sick_disk MODULE preload.cpp)
target_link_libraries(sick_disk PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(sick_disk PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
