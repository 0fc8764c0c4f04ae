# Every NAME_fuzz.cpp defines LLVMFuzzerTestOneInput and becomes build/tests/NAME_fuzz.
#
# With clang and -DPERFMGR_SANITIZE=fuzzer-no-link,address,undefined it is a libFuzzer program;
# tools/fuzz does that. In any other build it replays the files that it is given, and CTest gives it
# those in seeds/NAME.
add_library(fuzz_replay STATIC replay.cpp)

# The linker takes only what a target uses, but a build would make all of it first. So a target gets
# the libraries of the folders that it includes from.
function(libraries_included_by source result)
  file(STRINGS ${source} includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"(perfmgr/)?([a-z_]+)/.*" "perfmgr_\\2")
  list(REMOVE_ITEM includes perfmgr_tests)
  set(${result} ${includes} PARENT_SCOPE)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source ${sources})
  get_filename_component(target ${source} NAME_WE)
  string(REGEX REPLACE "_fuzz$" "" name ${target})
  libraries_included_by(${source} libraries)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE ${libraries})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(PERFMGR_SANITIZE MATCHES fuzzer)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${target} PRIVATE fuzz_replay)
  endif()
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  if(seeds)
    add_test(NAME "fuzz: ${name} takes its seeds" COMMAND ${target} ${seeds})
  endif()
endforeach()
