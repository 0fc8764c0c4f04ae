perfmgr_test(daemon perfmgr_daemon)
