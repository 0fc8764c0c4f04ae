// Any text gives printable names, and any name that can be written is read back as it was.
#include <cassert>

#include "base/error.h"
#include "base/text.h"
#include "naming/map_check.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perfmgr;
  using namespace perfmgr::naming;
  const auto lines = parse_map_lines({reinterpret_cast<const char*>(data), size});
  const SwitchMap map = collect_names(lines, "input");
  assert(map.problems.empty() || !check_lines(lines).empty());
  for (const auto& [guid, name] : map.names) {
    assert(!name.empty() && printable(name) == name);
    try {
      const MapLine again = parse_map_line(format_map_line(guid, name));
      assert(again.guid == guid && again.name == name);
    } catch (const UsageError&) {
    }
  }
  return 0;
}
