// Any text is refused with an Error, or gives a topology that survives writing and merging.
#include <cassert>

#include "base/error.h"
#include "discovery/dump.h"
#include "discovery/merge.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perfmgr;
  using namespace perfmgr::discovery;
  Topology parsed;
  try {
    parsed = parse_dump({reinterpret_cast<const char*>(data), size}, "input");
  } catch (const Error&) {
    return 0;
  }
  const std::string written = format_dump(parsed);
  assert(format_dump(parse_dump(written, "written")) == written);
  const Topology merged = merge({}, parsed).value();
  assert(!merge(merged, parsed));
  assert(changes(merged, merged, {}).empty());
  return 0;
}
