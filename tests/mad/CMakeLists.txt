perfmgr_test(mad perfmgr_mad PkgConfig::ibmad)
