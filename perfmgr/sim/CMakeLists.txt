perfmgr_library(sim PUBLIC perfmgr_mad perfmgr_discovery)
