perfmgr_library(http_client PUBLIC perfmgr_base PRIVATE CURL::libcurl)
