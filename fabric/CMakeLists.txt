perfmgr_library(fabric PUBLIC perfmgr_base)
