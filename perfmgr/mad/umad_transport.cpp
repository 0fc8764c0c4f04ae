#include "perfmgr/mad/umad_transport.h"

#include <poll.h>

#include "base/error.h"
#include "base/log.h"
#include "perfmgr/mad/p_key.h"
#include "perfmgr/mad/registers.h"

namespace perfmgr::mad {

using enum MadClass;

UmadTransport::UmadTransport(const discovery::LocalPorts& ports, uint16_t p_key)
    : polling_(ports.polling, ports.polling == ports.discovering
                                  ? std::vector{Performance, LidRoutedSmp, DirectedSmp}
                                  : std::vector{Performance}),
      p_key_(p_key) {
  if (ports.polling != ports.discovering) {
    discovering_.emplace(ports.discovering, std::vector{LidRoutedSmp, DirectedSmp});
  }
  if (const std::string problem = check_local_port(); !problem.empty()) throw Error("{}", problem);
}

bool UmadTransport::send(const Mad& request, const Address& to, Milliseconds timeout) {
  const MadClass mad_class = question_of(request).mad_class;
  if (!only_reads(request)) {
    log::error(
        "a query of class {:#04x} could have changed a device, and was not sent. This is a bug.",
        int(mad_class));
    unsendable_.push_back(request);
    return true;
  }
  if (is_smp(mad_class)) {
    return (discovering_ ? *discovering_ : polling_).send(request, to, 0, timeout);
  }
  if (polling_.descriptor() >= 0 && !polling_.ensure_class(mad_class)) {
    unsendable_.push_back(request);
    return true;
  }
  const auto redirected = to.p_key ? find_p_key(polling_.p_keys(), to.p_key) : std::nullopt;
  return polling_.send(request, to, int(redirected.value_or(p_key_index_)), timeout);
}

MadTransport::Outcome UmadTransport::receive(Incoming& into, Instant deadline) {
  if (!unsendable_.empty()) {
    into = {unsendable_.front(), into.mad.size(), true};
    unsendable_.pop_front();
    return Outcome::Received;
  }
  const auto wait = std::chrono::ceil<Milliseconds>(deadline - std::chrono::steady_clock::now());
  if (!discovering_) return polling_.receive(into, wait);
  if (discovering_->descriptor() < 0 || polling_.descriptor() < 0) return Outcome::Broken;
  pollfd ports[] = {{discovering_->descriptor(), POLLIN, 0}, {polling_.descriptor(), POLLIN, 0}};
  if (poll(ports, 2, std::max(0, int(wait.count()))) <= 0) return Outcome::Nothing;
  return (ports[0].revents ? *discovering_ : polling_).receive(into, {});
}

std::string UmadTransport::check_local_port() {
  std::string problem = polling_.ensure_active();
  if (problem.empty() && discovering_) problem = discovering_->ensure_open();
  return problem.empty() ? look_up_p_key() : problem;
}

std::string UmadTransport::look_up_p_key() {
  const auto found = find_p_key(polling_.p_keys(), p_key_);
  if (!found) {
    return fmt::format("{} is not in partition {:#06x}; give one that it is in as --p-key",
                       polling_.name(), p_key_);
  }
  p_key_index_ = *found;
  const bool limited = !(polling_.p_keys()[*found] & kFullMember);
  if (limited && !limited_member_) {
    log::warning(
        "{} is only a limited member of partition {:#06x}, so other limited members will not "
        "answer. Make it a full member in the subnet manager's partition file.",
        polling_.name(), p_key_);
  }
  limited_member_ = limited;
  return {};
}

}  // namespace perfmgr::mad
