perfmgr_library(config PUBLIC perfmgr_base PRIVATE PkgConfig::yaml)
