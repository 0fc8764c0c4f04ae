#pragma once

// A loadable extension must call the copy of SQLite that loaded it.
#ifdef PERFMGR_SQLITE_EXTENSION
#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
#else
#include <sqlite3.h>
#endif
