set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The SQLite extension links the same static libraries as the programs.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions stay on: a broken invariant must stop the daemon before it stores a wrong count.
set(CMAKE_CXX_FLAGS_RELEASE -O2)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these falsely inside std::string and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(PERFMGR_WERROR)
  add_compile_options(-Werror)
endif()
if(PERFMGR_SANITIZE)
  add_compile_options(-fsanitize=${PERFMGR_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${PERFMGR_SANITIZE})
endif()
add_link_options(LINKER:--as-needed)
