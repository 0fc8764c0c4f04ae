perfmgr_library(remote_write
  PUBLIC perfmgr_metrics perfmgr_http_client PRIVATE perfmgr_storage Snappy::snappy)
