perfmgr_test(pma perfmgr_pma PkgConfig::ibmad)
