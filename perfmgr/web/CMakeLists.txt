perfmgr_library(web)
