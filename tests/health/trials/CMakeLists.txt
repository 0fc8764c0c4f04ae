add_library(health_trial_runs STATIC faults.cpp trials.cpp)
target_link_libraries(health_trial_runs PUBLIC perfmgr_recorder perfmgr_health perfmgr_sim)

add_executable(health_trials main.cpp)
target_link_libraries(health_trials PRIVATE perfmgr_cli health_trial_runs)
set_target_properties(health_trials PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
