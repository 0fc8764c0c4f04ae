perfmgr_library(import PUBLIC perfmgr_recorder PRIVATE perfmgr_reports ZLIB::ZLIB)
