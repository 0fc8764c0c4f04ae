perfmgr_test(base perfmgr_base)
