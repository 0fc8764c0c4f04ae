#include "perfmgr/recorder/settings.h"

#include "base/text.h"
#include "naming/selector.h"
#include "perfmgr/config/section.h"

namespace perfmgr::recorder {

std::vector<naming::RackEntry> read_racks(const config::Section& root) {
  std::vector<naming::RackEntry> entries;
  const config::Section* racks = root.find("racks");
  if (!racks) return entries;
  for (const config::Section& item : racks->items()) {
    item.allow_keys({"match", "rack", "height"});
    const config::Section &rack = item.require("rack"), *height = item.find("height");
    if (trim(rack.text()).empty()) rack.fail("the value is empty.");
    for (const config::Section& selector : item.require("match").items()) {
      selector.as([](const std::string& text) { return naming::match(text, {}, {}); });
      entries.push_back({selector.text(), rack.text(), height ? height->text() : ""});
    }
  }
  return entries;
}

}  // namespace perfmgr::recorder
