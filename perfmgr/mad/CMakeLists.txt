perfmgr_library(mad PUBLIC perfmgr_discovery PRIVATE Boost::headers PkgConfig::ibumad)
