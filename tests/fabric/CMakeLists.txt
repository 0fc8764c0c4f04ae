perfmgr_test(fabric perfmgr_fabric)
