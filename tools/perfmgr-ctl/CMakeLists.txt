add_executable(perfmgr-ctl main.cpp commands.cpp)
target_link_libraries(perfmgr-ctl PRIVATE perfmgr_alerts)
