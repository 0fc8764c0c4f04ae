add_executable(perfmgr-map main.cpp edit.cpp inspect.cpp sources.cpp)
target_link_libraries(perfmgr-map PRIVATE
  perfmgr_cli perfmgr_config perfmgr_discovery perfmgr_naming perfmgr_reports perfmgr_storage)
