#include "perfmgr/alerts/digest.h"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/text.h"
#include "perfmgr/alerts/json.h"

namespace perfmgr::alerts {
namespace {

// Slack splits a message of over 4,000 characters. Teams refuses one of 28 kB, counted in UTF-16.
constexpr size_t kSlackBytes = 3000;
constexpr size_t kTeamsBytes = 6000;

// "3 critical, 490 warning"
template <typename Kind>
std::string counted(std::span<const Message> messages, Kind kind_of) {
  std::map<std::string, size_t> counts;
  for (const Message& message : messages) ++counts[std::string(kind_of(message))];
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) parts.push_back(fmt::format("{} {}", count, kind));
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

Digest digest_of(std::span<const Message> messages, size_t most_bytes) {
  const Message& first = messages.front();
  const std::string summary =
      messages.size() == 1
          ? headline(first)
          : fmt::format("{}Incidents: {}", first.run.simulated ? "(simulated) " : "",
                        counted(messages, state_of));
  Digest digest{printable(fmt::format("[{}] {}", this_host(), summary))};
  if (messages.size() == 1) {
    digest.lines.push_back(shortened(details_of(first), most_bytes));
    return digest;
  }
  for (size_t bytes = 0; !messages.empty(); messages = messages.subspan(1)) {
    std::string line = shortened(as_line(messages.front()), most_bytes);
    bytes += line.size();
    if (bytes > most_bytes) break;
    digest.lines.push_back(std::move(line));
  }
  if (!messages.empty()) {
    const auto rule_of = [](const Message& message) { return to_string(message.incident.rule()); };
    digest.lines.push_back(fmt::format("And {} more: {}. See perfmgr-query health --since 1d.",
                                       messages.size(), counted(messages, rule_of)));
  }
  return digest;
}

std::string for_slack(std::span<const Message> messages) {
  const Digest digest = digest_of(messages, kSlackBytes);
  std::string text = fmt::format("{}\n{}", digest.title, fmt::join(digest.lines, "\n"));
  boost::replace_all(text, "&", "&amp;");
  boost::replace_all(text, "<", "&lt;");
  boost::replace_all(text, ">", "&gt;");
  return dump(
      {{"text", text}, {"mrkdwn", false}, {"unfurl_links", false}, {"unfurl_media", false}});
}

std::string for_teams(std::span<const Message> messages) {
  const Digest digest = digest_of(messages, kTeamsBytes);
  // A TextBlock would read names as Markdown; a TextRun does not.
  const auto paragraph = [](const std::string& text, const char* weight) {
    const Json run{{"type", "TextRun"}, {"text", text}, {"weight", weight}};
    return Json{{"type", "RichTextBlock"}, {"inlines", Json::array({run})}};
  };
  Json body = Json::array({paragraph(digest.title, "Bolder")});
  for (const std::string& line : digest.lines) body.push_back(paragraph(line, "Default"));
  const Json card{{"$schema", "http://adaptivecards.io/schemas/adaptive-card.json"},
                  {"type", "AdaptiveCard"},
                  {"version", "1.2"},
                  {"msteams", {{"width", "Full"}}},
                  {"body", body}};
  const Json attachment{{"contentType", "application/vnd.microsoft.card.adaptive"},
                        {"contentUrl", nullptr},
                        {"content", card}};
  return dump({{"type", "message"}, {"attachments", Json::array({attachment})}});
}

}  // namespace perfmgr::alerts
