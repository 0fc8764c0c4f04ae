perfmgr_test(cli perfmgr_cli)
