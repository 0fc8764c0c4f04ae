add_executable(move_packets move_packets.cpp)
target_link_libraries(move_packets PRIVATE nlohmann_json::nlohmann_json)

add_executable(record_counts record_counts.cpp)
target_link_libraries(record_counts PRIVATE perfmgr_cli perfmgr_recorder perfmgr_sim nlohmann_json::nlohmann_json)

set_target_properties(move_packets record_counts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
