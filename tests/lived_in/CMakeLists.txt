add_library(lived_in STATIC made_up_fabric.cpp month.cpp)
target_link_libraries(lived_in PUBLIC perfmgr_recorder perfmgr_sim)

add_executable(write_month main.cpp)
target_link_libraries(write_month PRIVATE perfmgr_cli lived_in)
set_target_properties(write_month PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
