perfmgr_library(metrics PUBLIC perfmgr_fabric)
