perfmgr_library(base PUBLIC fmt::fmt Threads::Threads PRIVATE ${spdlog_target} PkgConfig::utf8proc)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS PERFMGR_VERSION="${PROJECT_VERSION}")
