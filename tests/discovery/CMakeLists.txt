perfmgr_test(discovery perfmgr_discovery PkgConfig::ibmad PkgConfig::ibnetdisc)
