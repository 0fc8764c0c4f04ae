#include "perfmgr/import/parsers.h"
#include "tests/fuzz/import_check.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return perfmgr::test::check_import(perfmgr::imports::parse_routes, data, size);
}
