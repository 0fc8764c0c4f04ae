perfmgr_library(reports PUBLIC perfmgr_fabric)
