perfmgr_library(discovery PUBLIC perfmgr_fabric PRIVATE PkgConfig::ibmad PkgConfig::ibnetdisc PkgConfig::ibumad)
