#include "perfmgr/history/quick_select.h"

#include "base/text.h"
#include "naming/directory.h"

namespace perfmgr::history {

std::vector<naming::Selection> quick_select(storage::Reader& reader, std::string_view selector,
                                            Period period, const naming::Tenures& moves) {
  constexpr size_t kLongestName = 255;
  const std::string_view stem = selector.substr(0, selector.rfind(':'));
  const std::string word = lower_case(stem.substr(0, stem.find_first_of(" /:")));
  const std::optional<Lid> lid = naming::parse_lid(selector);
  if (selector.size() > kLongestName || selector.find_first_of(",\n*?") != selector.npos ||
      stem.find('[') != stem.npos || word.empty() || (word == "lid" && !lid) || word == "rack") {
    return {};
  }
  for (const auto& [node, tenures] : moves) {
    for (const naming::Tenure& tenure : tenures) {
      for (const std::string& name :
           {tenure.name.automatic, tenure.name.mapped, tenure.name.host, tenure.name.place.rack}) {
        if (lower_case(name).starts_with(word)) return {};
      }
    }
  }
  const std::optional<Guid> guid = parse_guid(selector) ? parse_guid(selector) : parse_guid(stem);
  const std::vector<NodeListing> nodes =
      reader.nodes(period, {storage::Mention{lid ? std::string(selector) : word, guid, lid}});
  std::vector<Guid> guids;
  for (const NodeListing& node : nodes) guids.push_back(node.guid);
  try {
    return naming::select(selector, nodes, reader.names(guids));
  } catch (const UsageError&) {
    return {};  // the message needs every name
  }
}

}  // namespace perfmgr::history
