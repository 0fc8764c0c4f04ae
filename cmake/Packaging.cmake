# What `cmake --install` and CPack ship.
