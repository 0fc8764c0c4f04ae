perfmgr_test(http perfmgr_http perfmgr_storage)
