#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "fabric/identity.h"

namespace perfmgr {

// Stored by name.
enum class EventKind : uint8_t {
  LinkUp,
  LinkDown,
  Recabled,
  RateChanged,
  LidChanged,
  DescriptionChanged,
  NodeAppeared,
  NodeGone,
  Replaced,
  CableReplaced,  // the subject's module has another serial number
  CableMoved,     // the subject has the module that `other` had
  Rebooted,
  Silent,  // it answers by directed route, but not to counter queries
  Answering,
  ManagerChanged,
  Rerouted,  // forwarding tables changed
  Cleared,
  Saturated,
  OverLineRate,
  Started,
  Stopped,
  LocalPortDown,
  LocalPortUp,
  ClockStepped,
  RecordingResumed,
  HistoryTrimmed,
  DamagedChunk,
};

std::string_view to_string(EventKind kind);  // "link_up"
std::optional<EventKind> find_event_kind(std::string_view name);

// Events hold no names, so that a rename applies to them too. A link's event is on one of its ends,
// the switch if there is one, with the far end in `other`.
struct Event {
  Time time;
  EventKind kind{};
  std::optional<PortKey> subject;  // port 0 is the whole node; none is the recorder itself
  std::optional<PortKey> other;
  std::string detail;  // printable, for people

  bool operator==(const Event&) const = default;
};

}  // namespace perfmgr
