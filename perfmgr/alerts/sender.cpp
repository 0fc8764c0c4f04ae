#include "perfmgr/alerts/sender.h"

#include <fmt/ranges.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "perfmgr/alerts/alertmanager.h"
#include "perfmgr/alerts/digest.h"
#include "perfmgr/alerts/pagerduty.h"

namespace perfmgr::alerts {
namespace {

// Longer than Alertmanager's usual group_wait, or nobody would hear of it.
constexpr Milliseconds kTestLifetime = std::chrono::minutes(5);
constexpr size_t kMailBytes = 200'000;

bool is_good_news(const Message& message) {
  return message.test || message.notice.change == Change::Resolved;
}

Outcome write_to_log(const Message& message) {
  const auto bad =
      message.notice.severity == Severity::Critical ? log::Level::Error : log::Level::Warning;
  log::write(is_good_news(message) ? log::Level::Info : bad, as_line(message));
  return {};
}

// syslog(3) would neither say that it failed nor return from a logger that has hung.
Outcome write_to_syslog(const Destination& destination, const Message& message) {
  const int bad = message.notice.severity == Severity::Critical ? LOG_CRIT : LOG_WARNING;
  const std::string datagram = fmt::format(
      "<{}>perfmgr[{}]: {}", destination.facility | (is_good_news(message) ? LOG_NOTICE : bad),
      getpid(), printable(as_line(message)));
  sockaddr_un address{.sun_family = AF_UNIX};
  if (destination.socket.size() >= sizeof address.sun_path)
    return {"the socket's path is too long"};
  destination.socket.copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  constexpr timeval kPatience{.tv_usec = 500'000};
  if (socket &&
      setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience) == 0 &&
      sendto(socket.get(), datagram.data(), datagram.size(), 0,
             reinterpret_cast<const sockaddr*>(&address), sizeof address) >= 0) {
    return {};
  }
  const std::string cause = std::generic_category().message(errno);
  return {printable(fmt::format("cannot write to {}: {}", destination.socket, cause))};
}

Outcome run_command(const Destination& destination, const Message& message,
                    const std::stop_token& stop) {
  try {
    const ProcessResult result = run_process(
        {destination.arguments, as_json(message, destination.labels), destination.timeout}, stop);
    if (result.succeeded()) return {};
    return {printable(result.timed_out
                          ? "it did not end within " + format_duration(destination.timeout)
                          : "it " + result.outcome())};
  } catch (const Error& error) {
    return {printable(error.what())};
  }
}

Outcome send_mail(const Destination& destination, std::span<const Message> messages,
                  http_client::Client& client, const std::stop_token& stop) {
  const Digest digest = digest_of(messages, kMailBytes);
  const std::string body =
      fmt::format("{}\r\n\r\n{}\r\n", digest.title, fmt::join(digest.lines, "\r\n\r\n"));
  const auto response = client.mail({destination.from, destination.to, digest.title, body}, stop);
  if (!response.accepted() || response.body.empty()) return {response.problem};
  return {.caveat = "a recipient was refused: " + response.body};
}

}  // namespace

Sender::Sender(Destination destination) : destination_(std::move(destination)) {}

bool Sender::takes_digests() const {
  return destination_.kind == DestinationKind::Slack ||
         destination_.kind == DestinationKind::Teams || destination_.kind == DestinationKind::Smtp;
}

Outcome Sender::send(std::span<const Message> messages, const std::stop_token& stop) {
  const Message& message = messages.front();
  if (destination_.kind == DestinationKind::Log) return write_to_log(message);
  if (destination_.kind == DestinationKind::Syslog) return write_to_syslog(destination_, message);
  if (destination_.kind == DestinationKind::Command)
    return run_command(destination_, message, stop);
  if (!client_) client_.emplace(destination_.endpoint);
  if (destination_.kind == DestinationKind::Smtp)
    return send_mail(destination_, messages, *client_, stop);
  return post(messages, stop);
}

Outcome Sender::post(std::span<const Message> messages, const std::stop_token& stop) {
  const bool teams = destination_.kind == DestinationKind::Teams;
  const std::string body = teams ? for_teams(messages)
                           : destination_.kind == DestinationKind::Slack
                               ? for_slack(messages)
                               : as_json(messages.front(), destination_.labels);
  const auto response = client_->post(body, {kJsonType}, stop);
  if (!teams || !response.accepted()) return {response.problem, response.retry_after};
  // A connector says "1" when it has posted, and otherwise why not, with status 200 either way. A
  // workflow says nothing, before it has run.
  if (response.body == "1") return {};
  if (!response.body.empty()) return {"Teams posted nothing: " + response.body};
  if (!messages.front().test) return {};
  return {.caveat = "Teams does not say whether its workflow worked, so look in the channel"};
}

Outcome try_destination(const Destination& destination) {
  const Message message = test_message(destination.least, wall_time());
  if (destination.kind == DestinationKind::PagerDuty)
    return PagerDuty(destination, "").update({&message, 1}, {});
  if (destination.kind != DestinationKind::Alertmanager)
    return Sender(destination).send({&message, 1});
  return Alertmanager(destination, "").resend({&message, 1}, kTestLifetime, {});
}

}  // namespace perfmgr::alerts
