perfmgr_library(discovery PUBLIC perfmgr_fabric PRIVATE PkgConfig::ibnetdisc PkgConfig::ibumad)
