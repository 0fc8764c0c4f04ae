perfmgr_test(umad perfmgr_mad ${CMAKE_DL_LIBS})
