add_executable(perfmgr-query main.cpp)
target_link_libraries(perfmgr-query PRIVATE perfmgr_config perfmgr_commands perfmgr_http)
