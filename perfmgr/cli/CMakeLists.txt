perfmgr_library(cli PUBLIC perfmgr_base PRIVATE CLI11::CLI11)
# It runs once, on a few words: optimising CLI11 would only slow the build.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)
