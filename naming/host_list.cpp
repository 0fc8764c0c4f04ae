#include "naming/host_list.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "naming/numbered.h"

namespace perfmgr::naming {
namespace {

constexpr size_t kLongestHost = 255;

[[noreturn]] void refuse_size(std::string_view list) {
  throw UsageError("'{:.80}' names more than {} hosts. Narrow its ranges.", list, kMostHosts);
}

// As in Slurm, the first bound sets the width.
std::string padded(uint64_t value, std::string_view first_bound) {
  return fmt::format("{:0{}}", value, first_bound.size());
}

// The numbers of "001-064,100", of which there may be `room`.
std::vector<std::string> expand_group(std::string_view group, size_t room, std::string_view item) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split_list(group, ",")) {
    const size_t dash = range.find('-');
    const std::string_view first = trim(range.substr(0, dash));
    const auto low = parse_number(first);
    const auto high = dash == range.npos ? low : parse_number(trim(range.substr(dash + 1)));
    if (!low || !high || *low > *high) {
      throw UsageError("'{:.40}' in '{:.80}' is not a number or a rising range such as 001-064.",
                       range, item);
    }
    if (numbers.size() + (*high - *low) >= room) refuse_size(item);
    for (uint64_t value = *low; value <= *high; ++value) numbers.push_back(padded(value, first));
  }
  if (numbers.empty()) throw UsageError("'{:.80}' has empty brackets.", item);
  return numbers;
}

void append_to_all(std::vector<std::string>& hosts, std::string_view text, std::string_view item) {
  if (text.find_first_of("[]") != text.npos) {
    throw UsageError("the brackets in '{:.80}' do not pair up.", item);
  }
  for (std::string& host : hosts) {
    if (host.size() + text.size() > kLongestHost) {
      throw UsageError("'{:.80}' is longer than a name can be ({} bytes).", item, kLongestHost);
    }
    host += text;
  }
}

std::string compress_family(std::span<const Numbered> family) {
  std::string ranges;
  for (size_t first = 0, last = 0; first < family.size(); first = ++last) {
    while (last + 1 < family.size() &&
           family[last + 1].digits == padded(family[last].value + 1, family[first].digits)) {
      ++last;
    }
    ranges.append(first > 0 ? "," : "").append(family[first].digits);
    if (last > first) ranges.append("-").append(family[last].digits);
  }
  if (family.size() > 1) ranges = "[" + ranges + "]";
  return fmt::format("{}{}{}", family[0].prefix, ranges, family[0].suffix);
}

// Orders numbers of any length.
auto magnitude(std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return std::pair(digits.size(), digits);
}

}  // namespace

std::vector<std::string_view> split_list(std::string_view list, std::string_view separators) {
  std::vector<std::string_view> items;
  bool bracketed = false;
  for (size_t start = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size()) {
      if (list[at] == '[' || list[at] == ']') bracketed = list[at] == '[';
      if (bracketed || separators.find(list[at]) == separators.npos) continue;
    }
    const std::string_view item = trim(list.substr(start, at - start));
    if (!item.empty()) items.push_back(item);
    start = at + 1;
  }
  return items;
}

std::vector<std::string> expand_ranges(std::string_view item) {
  std::vector<std::string> hosts(1);
  std::string_view rest = item;
  while (true) {
    const size_t open = rest.find('['), close = rest.find(']', open);
    if (close == rest.npos) break;
    append_to_all(hosts, rest.substr(0, open), item);
    const auto numbers =
        expand_group(rest.substr(open + 1, close - open - 1), kMostHosts / hosts.size(), item);
    std::vector<std::string> product;
    product.reserve(hosts.size() * numbers.size());
    for (const std::string& host : hosts) {
      for (const std::string& number : numbers) product.push_back(host + number);
    }
    hosts = std::move(product);
    rest.remove_prefix(close + 1);
  }
  append_to_all(hosts, rest, item);
  return hosts;
}

std::vector<std::string> expand_host_list(std::string_view list) {
  std::vector<std::string> hosts;
  for (const std::string_view item : split_list(list, ", \t\r\n")) {
    for (std::string& host : expand_ranges(item)) hosts.push_back(std::move(host));
    if (hosts.size() > kMostHosts) refuse_size(list);
  }
  return hosts;
}

std::string compress_host_list(std::vector<std::string> hosts) {
  std::ranges::sort(hosts, natural_less);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  std::vector<std::vector<Numbered>> families;
  std::map<std::tuple<std::string_view, std::string_view, bool>, size_t> positions;
  for (const std::string& host : hosts) {
    const auto cuts = numbers_in(host);
    const Numbered cut = cuts.empty() ? Numbered{host} : cuts.back();
    const auto [entry, added] =
        positions.try_emplace({cut.prefix, cut.suffix, cuts.empty()}, families.size());
    if (added) families.emplace_back();
    families[entry->second].push_back(cut);
  }
  std::string list;
  for (const auto& family : families) list += (list.empty() ? "" : ",") + compress_family(family);
  return list;
}

bool natural_less(std::string_view a, std::string_view b) {
  std::string_view left = a, right = b;
  while (!left.empty() && !right.empty()) {
    const std::string_view ours = leading_digits(left), theirs = leading_digits(right);
    if (!ours.empty() && !theirs.empty()) {
      if (magnitude(ours) != magnitude(theirs)) return magnitude(ours) < magnitude(theirs);
    } else if (left[0] != right[0]) {
      return left.substr(0, 1) < right.substr(0, 1);
    }
    left.remove_prefix(std::max<size_t>(ours.size(), 1));
    right.remove_prefix(std::max<size_t>(theirs.size(), 1));
  }
  return left.empty() && right.empty() ? a < b : left.empty();
}

}  // namespace perfmgr::naming
