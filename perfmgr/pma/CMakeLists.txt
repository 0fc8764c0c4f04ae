perfmgr_library(pma PUBLIC perfmgr_fabric PRIVATE PkgConfig::ibumad)
