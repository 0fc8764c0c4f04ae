perfmgr_test(import perfmgr_import)
