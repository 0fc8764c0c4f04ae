perfmgr_library(naming PUBLIC perfmgr_fabric)
