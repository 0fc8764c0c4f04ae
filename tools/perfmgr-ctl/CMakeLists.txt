add_executable(perfmgr-ctl main.cpp commands.cpp import.cpp selection.cpp)
target_link_libraries(perfmgr-ctl PRIVATE perfmgr_alerts perfmgr_commands perfmgr_import)
