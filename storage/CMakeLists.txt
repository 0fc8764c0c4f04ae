perfmgr_library(storage PUBLIC perfmgr_fabric PRIVATE SQLite::SQLite3 ZLIB::ZLIB)
