#include "perfmgr/alerts/sender.h"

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

namespace perfmgr::alerts {
namespace {

// Longer than Alertmanager's usual group_wait, or nobody would hear of it.
constexpr Milliseconds kTestLifetime = std::chrono::minutes(5);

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
Outcome write_to_syslog(const Route& route, const Message& message) {
  const int bad = message.notice.severity == Severity::Critical ? LOG_CRIT : LOG_WARNING;
  const std::string datagram = fmt::format(
      "<{}>perfmgr[{}]: {}", route.facility | (is_good_news(message) ? LOG_NOTICE : bad), getpid(),
      printable(as_line(message)));
  sockaddr_un address{.sun_family = AF_UNIX};
  if (route.socket.size() >= sizeof address.sun_path) return {"the socket's path is too long"};
  route.socket.copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  constexpr timeval kPatience{.tv_usec = 500'000};
  if (socket &&
      setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience) == 0 &&
      sendto(socket.get(), datagram.data(), datagram.size(), 0,
             reinterpret_cast<const sockaddr*>(&address), sizeof address) >= 0) {
    return {};
  }
  const std::string cause = std::generic_category().message(errno);
  return {printable(fmt::format("cannot write to {}: {}", route.socket, cause))};
}

Outcome run_command(const Route& route, const Message& message, const std::stop_token& stop) {
  try {
    const ProcessResult result =
        run_process({route.arguments, as_json(message, route.labels), route.timeout}, stop);
    if (result.succeeded()) return {};
    return {printable(result.timed_out ? "it did not end within " + format_duration(route.timeout)
                                       : "it " + result.outcome())};
  } catch (const Error& error) {
    return {printable(error.what())};
  }
}

}  // namespace

Sender::Sender(Route route) : route_(std::move(route)) {}

Outcome Sender::send(const Message& message, const std::stop_token& stop) {
  if (route_.kind == RouteKind::Log) return write_to_log(message);
  if (route_.kind == RouteKind::Syslog) return write_to_syslog(route_, message);
  if (route_.kind == RouteKind::Command) return run_command(route_, message, stop);
  if (!client_) client_.emplace(route_.endpoint);
  const auto response = client_->post(as_json(message, route_.labels), {kJsonType}, stop);
  return {response.problem, response.retry_after};
}

Outcome try_route(const Route& route) {
  const Message message = test_message(route.least, wall_time());
  if (route.kind != RouteKind::Alertmanager) return Sender(route).send(message);
  return Alertmanager(route, "").resend({&message, 1}, kTestLifetime, {});
}

}  // namespace perfmgr::alerts
