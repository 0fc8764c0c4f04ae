perfmgr_library(pma PUBLIC perfmgr_discovery PRIVATE Boost::headers PkgConfig::ibumad)
