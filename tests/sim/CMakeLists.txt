perfmgr_test(sim perfmgr_sim PkgConfig::ibmad)
