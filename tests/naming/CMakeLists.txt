perfmgr_test(naming perfmgr_naming)
