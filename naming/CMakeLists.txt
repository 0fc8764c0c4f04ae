perfmgr_library(naming PUBLIC perfmgr_fabric PRIVATE PkgConfig::utf8proc)
