#include "perfmgr/cabling/plan_columns.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/csv.h"

namespace perfmgr::cabling {
namespace {

using End = PlanColumns::End;
using Field = PlanColumns::Column End::*;

struct Heading {
  Field field;
  std::optional<size_t> end;  // none if the heading does not say which
};

// Every heading that is understood, by its column_key: "StartDevice", "Port B", "Rack".
std::map<std::string, Heading> all_headings() {
  using Words = std::vector<std::string>;
  const std::array<Words, 2> ends{
      Words{"start", "source", "src", "from", "local", "a", "aside", "sidea", "aend", "enda", "1"},
      Words{"end", "destination", "dest", "dst", "to", "remote", "peer", "far", "target", "b", "z",
            "bside", "sideb", "zside", "bend", "endb", "zend", "2"}};
  const std::pair<Field, Words> fields[] = {
      {&End::device,
       {"device", "devicename", "name", "node", "nodename", "host", "hostname", "server", "switch",
        "switchname", "leaf", "spine"}},
      {&End::adapter, {"adapter", "hca", "nic"}},
      {&End::port,
       {"port", "portnumber", "portnum", "portno", "portname", "portlabel", "interface",
        "deviceport", "switchport", "hostport", "hcaport", "leafport", "spineport"}},
      {&End::rack, {"rack", "rackname", "devicerack", "cabinet"}},
      {&End::location, {"location", "devicelocation"}},
      {&End::height, {"height", "uheight", "u", "ru", "rackunit", "racku", "uposition"}},
      {&End::guid, {"guid", "nodeguid"}}};
  std::map<std::string, Heading> headings;
  for (const auto& [field, words] : fields) {
    for (const std::string& word : words) {
      headings[word] = {field};
      for (const size_t end : {0, 1}) {
        for (const std::string& side : ends[end]) {
          headings[side + word] = headings[word + side] = {field, end};
        }
      }
    }
  }
  for (const char* word : {"start", "source", "from"}) headings[word] = {&End::device, 0};
  for (const char* word : {"end", "destination", "to"}) headings[word] = {&End::device, 1};
  return headings;
}

std::string key_of(const std::string& cell) {
  constexpr std::string_view kMark = "fields";  // UFM's files have "#Fields:StartDevice"
  const std::string key = column_key(cell);
  return key.starts_with(kMark) ? key.substr(kMark.size()) : key;
}

}  // namespace

std::optional<PlanColumns> parse_plan_header(std::span<const std::string> cells) {
  static const std::map<std::string, Heading> kHeadings = all_headings();
  PlanColumns columns;
  std::vector<std::pair<size_t, Field>> unsided;
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string key = key_of(cells[i]);
    if (const auto found = kHeadings.find(key); found == kHeadings.end()) {
      const bool is_speed = key.starts_with("speed") || key.starts_with("linkspeed") ||
                            key == "rate" || key == "linkrate" || key == "link";
      if (is_speed && !columns.speed) columns.speed = i;
      if (key == "linktype") columns.link_type = i;
    } else if (!found->second.end) {
      unsided.emplace_back(i, found->second.field);
    } else if (auto& column = columns.ends[*found->second.end].*found->second.field; !column) {
      column = i;
    }
  }
  // A column that names no end is the start's, unless that has one or the end's device precedes it.
  std::stable_partition(unsided.begin(), unsided.end(),
                        [](const auto& x) { return x.second == &End::device; });
  auto& [start, end] = columns.ends;
  for (const auto& [i, field] : unsided) {
    const bool after_end = field != &End::device && end.device && i > *end.device &&
                           (start.device < end.device || i < start.device);
    auto& column = start.*field || (after_end && !(end.*field)) ? end.*field : start.*field;
    if (!column) column = i;
  }
  const auto complete = [](const End& x) { return (x.device || x.guid) && (x.port || x.adapter); };
  return complete(start) && complete(end) ? std::optional(columns) : std::nullopt;
}

}  // namespace perfmgr::cabling
