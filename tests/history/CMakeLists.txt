perfmgr_test(history perfmgr_history)
