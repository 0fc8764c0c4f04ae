perfmgr_library(base PUBLIC fmt::fmt Threads::Threads PRIVATE CLI11::CLI11 spdlog::spdlog PkgConfig::utf8proc)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS PERFMGR_VERSION="${PROJECT_VERSION}")
# It runs once, on a few words: optimising CLI11 would only slow the build.
set_source_files_properties(command_parser.cpp PROPERTIES COMPILE_OPTIONS -O0)
