#pragma once

#include <span>

#include "perfmgr/alerts/message.h"

// What goes to people rather than programs: everything that is waiting, as one message.
namespace perfmgr::alerts {

struct Digest {
  std::string title;
  std::vector<std::string> lines;  // printable
};

// The lines take about `most_bytes`. Those that do not fit are counted by rule in a last one.
Digest digest_of(std::span<const Message> messages, size_t most_bytes);

// The bodies for those services' incoming webhooks.
std::string for_slack(std::span<const Message> messages);
std::string for_teams(std::span<const Message> messages);

}  // namespace perfmgr::alerts
