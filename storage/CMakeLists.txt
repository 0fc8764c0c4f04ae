perfmgr_library(storage PUBLIC perfmgr_fabric PRIVATE SQLite::SQLite3 ZLIB::ZLIB PkgConfig::isal)

# The loadable extension. The files that call SQLite are compiled again, to go through its host.
add_library(perfmgr_extension MODULE extension/extension.cpp database.cpp file_checks.cpp tables/checksums.cpp
  sql/count_tables.cpp sql/slow_series_tables.cpp sql/sql_plan.cpp sql/sql_tables.cpp)
target_compile_definitions(perfmgr_extension PRIVATE PERFMGR_SQLITE_EXTENSION)
target_link_libraries(perfmgr_extension PRIVATE perfmgr_storage ZLIB::ZLIB)
set_target_properties(perfmgr_extension PROPERTIES
  PREFIX "" OUTPUT_NAME perfmgr LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS perfmgr_extension LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/perfmgr)
