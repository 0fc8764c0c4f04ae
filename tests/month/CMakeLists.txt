add_executable(record_month main.cpp truth.cpp)
target_link_libraries(record_month PRIVATE perfmgr_cli perfmgr_recorder perfmgr_sim)
set_target_properties(record_month PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
