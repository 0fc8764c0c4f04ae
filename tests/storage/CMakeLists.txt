perfmgr_test(storage perfmgr_storage)
