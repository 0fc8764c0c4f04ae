perfmgr_subfolders()
