perfmgr_library(pma PUBLIC perfmgr_fabric PRIVATE Boost::headers PkgConfig::ibumad)
