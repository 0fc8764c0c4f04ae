#include "perfmgr/remote_write/settings.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace perfmgr::remote_write {
namespace {

constexpr std::array<std::string_view, 24> kOwnLabels{
    "collector",   "counter",    "estimate",    "guid",        "hca",     "incident",
    "lid",         "mode",       "node",        "port",        "rule",    "severity",
    "shard",       "silenced",   "simulated",   "switch",      "tick_ps", "uplink",
    "uplink_guid", "uplink_lid", "uplink_port", "uplink_type", "version", "vl"};

// Starting with a small letter, a name sorts after __name__, which the encoder writes first.
void check_label(const std::string& name, const std::string& value) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  if (name.empty() || name[0] < 'a' || name[0] > 'z' || !std::ranges::all_of(name, allowed)) {
    throw UsageError(
        "'{}' cannot name a label. Use letters, digits and '_', starting with a small letter.",
        printable(name));
  }
  if (std::ranges::count(kOwnLabels, name) != 0) {
    throw UsageError("The metrics have a label '{}' of their own. Choose another name.", name);
  }
  if (value.empty() || printable(value) != value) {
    throw UsageError("The label '{}' needs a value of one line.", name);
  }
}

}  // namespace

void check(const Settings& settings) {
  const http_client::Endpoint& endpoint = settings.endpoint;
  http_client::check_url(endpoint.url);
  if (!endpoint.token_file.empty() && !endpoint.basic_auth_file.empty()) {
    throw UsageError("Remote write takes a token file or a basic-auth file, not both.");
  }
  for (const std::string& path :
       {endpoint.token_file, endpoint.basic_auth_file, endpoint.ca_file}) {
    if (!path.empty() && trim(read_text_file(path, size_t{4} << 20)).empty()) {
      throw Error("{} is empty, and remote write needs it.", path);
    }
  }
  if (printable(settings.tenant) != settings.tenant) {
    throw UsageError("The tenant for remote write must be one line of text.");
  }
  for (const auto& [name, value] : settings.labels) check_label(name, value);
}

}  // namespace perfmgr::remote_write
