cmake_minimum_required(VERSION 3.20)
project(perfmgr VERSION 2.0.0 DESCRIPTION "A flight recorder for InfiniBand fabrics" LANGUAGES CXX)

set(PERFMGR_PAGE AUTO CACHE STRING "Build the web page: ON, OFF, or AUTO for where npm works")
option(PERFMGR_TESTS "Build the tests" ON)
option(PERFMGR_WERROR "Treat compiler warnings as errors" OFF)
set(PERFMGR_RELEASE_ROOT "" CACHE PATH "Set by tools/release: the finished files to package")
set(PERFMGR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Page.cmake)
include(cmake/Targets.cmake)

foreach(folder base fabric discovery naming storage perfmgr tools)
  add_subdirectory(${folder})
endforeach()

if(PERFMGR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Packaging.cmake)
