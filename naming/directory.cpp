#include "naming/directory.h"

#include <fnmatch.h>
#include <strings.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "fabric/host.h"
#include "naming/description.h"
#include "naming/numbered.h"
#include "naming/unique_names.h"

namespace perfmgr::naming {
namespace {

// How a word fits a node. Only the best kind of fit counts, so nothing that a host says about
// itself can outrank an address or a name.
enum class Fit : uint8_t { NodeGuid, PortAddress, Name, NameInOtherCase, Group, Alias, Rack, None };

struct Hits {
  Fit fit = Fit::None;
  bool present = false;
  std::vector<Selection> selections;
  std::vector<Selection> chips;  // the switches that are part of what the word names

  void add(Fit how, const NodeListing& node, const Names& names, uint8_t port = 0) {
    if (how == Fit::Group && node.type == NodeType::Switch) chips.push_back({node.guid});
    // Work on a rack concerns what is switched off in it too, and a host includes its dead rails.
    const bool counts_as_present =
        node.present || how == Fit::Rack || (how == Fit::Group && is_missed(node, names));
    const auto rank = std::pair(how, !counts_as_present), best = std::pair(fit, !present);
    if (rank > best) return;
    if (rank < best) *this = {how, counts_as_present, {}, std::move(chips)};
    const Selection selection{node.guid, port ? std::optional(port) : std::nullopt};
    if (selections.empty() || selections.back() != selection) selections.push_back(selection);
  }
};

bool same_but_for_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || strncasecmp(a.data(), b.data(), a.size()) == 0);
}

// Calls visit(word, fit) for each word that a node answers to.
template <typename Visit>
void for_each_word(const NodeListing& node, const Names& names, Visit visit) {
  const bool adapter = in_host(node.type);
  if (const auto found = names.find(node.guid); found != names.end()) {
    const NodeName& name = found->second;
    const std::string_view text = name.text();
    // An adapter that is called just what its host is does not hide the host's other adapters.
    visit(text, same_but_for_case(text, name.host) ? Fit::Group : Fit::Name);
    if (!name.host.empty()) visit(name.host, Fit::Group);
    const bool names_host = adapter && (!name.host.empty() || !name.mapped.empty());
    if (const std::string_view host = first_word(text);
        names_host && host != text && host != name.host) {
      visit(host, Fit::Group);
    }
    if (node.type == NodeType::Switch || !name.mapped.empty()) {
      // "core1/L03/U2" is part of "core1" and of "core1/L03", and "top (2)" is part of "top".
      for (size_t end = 1; end < text.size(); ++end) {
        if (text[end] == '/' || text.substr(end, 2) == " (") visit(text.substr(0, end), Fit::Group);
      }
    }
    if (!name.mapped.empty()) visit(name.automatic, Fit::Alias);
    if (node.description.ends_with("/U1") && node.type == NodeType::Switch) {
      visit(name.text() + "/U1", Fit::Alias);
    }
    if (!name.place.rack.empty()) {
      visit(name.place.rack, Fit::Rack);
      visit(std::string(kRackPrefix) + name.place.rack, Fit::Rack);
    }
    if (node.description == text) return;
  }
  const std::string_view description = trim(node.description);
  // A host must not capture a selector by describing itself as "node[001-064]" or "leaf07:12".
  const auto is_syntax = [](char c) {
    return c == '[' || c == '*' || c == '?' || c == ',' || c == ':' || c == '\n';
  };
  if (node.type != NodeType::Switch && std::ranges::any_of(description, is_syntax)) return;
  visit(description, Fit::Alias);
  if (adapter) visit(first_word(description), Fit::Alias);
}

// The hits for each of some words, filled in as nodes go by.
class Search {
 public:
  Search(std::span<const std::string> words, const Names& names) : names_(names) {
    for (const std::string& word : words) {
      const auto [entry, added] = hits_.try_emplace(word);
      if (!added) continue;
      by_text_.emplace(lower_case(word), &*entry);
      if (const auto guid = parse_guid(word)) by_guid_.emplace(*guid, &entry->second);
      if (const auto lid = parse_lid(word)) by_lid_.emplace(*lid, &entry->second);
    }
  }

  void try_word(std::string_view word, Fit fit, const NodeListing& node) {
    for_each(by_text_, lower_case(word), [&](Entry& entry) {
      const bool other_case = fit == Fit::Name && entry.first != word;
      entry.second.add(other_case ? Fit::NameInOtherCase : fit, node, names_);
    });
  }

  void try_addresses(const NodeListing& node) {
    for_each(by_guid_, node.guid, [&](Hits& hits) { hits.add(Fit::NodeGuid, node, names_); });
    for (const PortAddress& address : node.addresses) {
      const auto add = [&](Hits& hits) {
        hits.add(Fit::PortAddress, node, names_, address.number);
      };
      if (address.guid != Guid{}) for_each(by_guid_, address.guid, add);
      for_each(by_lid_, address.lid, add);
    }
  }

  const Hits& hits(std::string_view word) const { return hits_.at(word); }

 private:
  using Entry = std::pair<const std::string_view, Hits>;

  template <typename Map, typename Visit>
  static void for_each(const Map& map, const typename Map::key_type& key, Visit visit) {
    for (auto [at, end] = map.equal_range(key); at != end; ++at) visit(*at->second);
  }

  const Names& names_;
  std::unordered_map<std::string_view, Hits> hits_;
  std::unordered_multimap<std::string, Entry*> by_text_;
  std::unordered_multimap<Guid, Hits*> by_guid_;
  std::unordered_multimap<Lid, Hits*> by_lid_;
};

}  // namespace

bool is_missed(const NodeListing& node, const Names& names) {
  // A node that was not yet known in the period has no addresses.
  if (node.present || !in_host(node.type) || node.addresses.empty()) return false;
  const auto name = names.find(node.guid);
  return name != names.end() && !name->second.replaced_by;
}

std::optional<Lid> parse_lid(std::string_view word) {
  constexpr std::string_view kPrefix = "lid:";
  if (!same_but_for_case(word.substr(0, kPrefix.size()), kPrefix)) return {};
  word.remove_prefix(kPrefix.size());
  const auto hex = word.starts_with("0x") ? parse_guid(word) : std::nullopt;
  const auto value = hex ? raw(*hex) : parse_number(word);
  if (!value || *value > UINT16_MAX || !is_unicast(Lid(*value))) return {};
  return Lid(*value);
}

void check_selection_size(size_t size) {
  constexpr size_t kMost = 1'000'000;
  if (size > kMost) throw UsageError("the selector matches more than {} times. Shorten it.", kMost);
}

Directory::Directory(std::span<const NodeListing> nodes, const Names& names)
    : nodes_(nodes), names_(names) {}

std::vector<Found> Directory::look_up(std::span<const std::string> words) const {
  if (words.empty()) return {};
  Search search(words, names_);
  for (const NodeListing& node : nodes_) {
    search.try_addresses(node);
    for_each_word(node, names_,
                  [&](std::string_view word, Fit fit) { search.try_word(word, fit, node); });
  }
  std::vector<Found> found;
  size_t total = 0;
  for (const std::string& word : words) {
    const Hits& hits = search.hits(word);
    check_selection_size(total += hits.selections.size());
    const auto is_another = [&](const Selection& other) {
      return successor_of(names_, other.node) != successor_of(names_, hits.selections[0].node);
    };
    const bool several =
        hits.selections.size() > 1 && std::ranges::any_of(hits.selections, is_another);
    const bool is_name = hits.fit == Fit::Name || hits.fit == Fit::NameInOtherCase;
    found.push_back({hits.selections, hits.fit != Fit::Group && hits.fit != Fit::Rack && several,
                     is_name ? hits.chips : std::vector<Selection>()});
  }
  return found;
}

Found Directory::glob(std::span<const std::string> patterns) const {
  // Most patterns start with plain text, which rules out most nodes faster than fnmatch can.
  std::vector<std::string_view> starts;
  for (const std::string_view pattern : patterns) {
    starts.push_back(pattern.substr(0, pattern.find_first_of("*?[\\")));
  }
  const auto fits = [&](std::string_view word, bool is_rack) {
    const std::string text(word);
    for (size_t i = 0; i < patterns.size(); ++i) {
      if (!same_but_for_case(word.substr(0, starts[i].size()), starts[i])) continue;
      if (is_rack && !lower_case(starts[i]).starts_with(kRackPrefix)) continue;
      if (fnmatch(patterns[i].c_str(), text.c_str(), FNM_CASEFOLD) == 0) return true;
    }
    return false;
  };
  Hits hits;
  for (const NodeListing& node : nodes_) {
    bool matched = false;
    for_each_word(node, names_, [&](std::string_view word, Fit fit) {
      const Fit how = std::max(fit, Fit::Group);
      if (matched || how > hits.fit || !fits(word, fit == Fit::Rack)) return;
      matched = true;
      hits.add(how, node, names_);
    });
  }
  return {std::move(hits.selections)};
}

std::vector<std::string> Directory::nearest(std::string_view word) const {
  constexpr size_t kMostSuggestions = 3, kShortestPart = 3, kLongestWord = 255;
  if (word.size() > kLongestWord) return {};
  const size_t furthest = 1 + word.size() / 4;
  const std::string lowered = lower_case(word);
  std::vector<std::pair<size_t, std::string_view>> near;
  for (const NodeListing& node : nodes_) {
    for_each_word(node, names_, [&](std::string_view known, Fit fit) {
      if (fit >= Fit::Alias) return;
      const bool like_size =
          known.size() <= word.size() + furthest && word.size() <= known.size() + furthest;
      const size_t distance = like_size ? edit_distance(word, known) : furthest + 1;
      if (distance <= furthest) {
        near.emplace_back(distance, known);
      } else if (word.size() >= kShortestPart && lower_case(known).find(lowered) != known.npos) {
        near.emplace_back(furthest + known.size(), known);
      }
    });
  }
  std::ranges::sort(near);
  near.erase(std::unique(near.begin(), near.end()), near.end());
  std::vector<std::string> names;
  for (const auto& [distance, name] : near) {
    if (names.size() == kMostSuggestions || distance > near[0].first) break;
    names.emplace_back(name);
  }
  return names;
}

}  // namespace perfmgr::naming
