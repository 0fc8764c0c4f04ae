perfmgr_test(umad perfmgr_pma ${CMAKE_DL_LIBS})
