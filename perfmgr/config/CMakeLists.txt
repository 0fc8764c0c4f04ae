perfmgr_library(config PUBLIC perfmgr_base PRIVATE Boost::headers PkgConfig::yaml)
