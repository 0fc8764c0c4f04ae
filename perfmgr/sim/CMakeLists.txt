perfmgr_library(sim PUBLIC perfmgr_pma perfmgr_discovery)
