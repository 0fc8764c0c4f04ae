add_executable(perfmgrd main.cpp)
target_link_libraries(perfmgrd PRIVATE perfmgr_daemon perfmgr_sim)
