#pragma once

#include "perfmgr/health/equipment_memory.h"
#include "perfmgr/health/evaluation.h"

// The rules on what modules, receivers and chassis report. Their readings are minutes apart, so a
// finding holds until a later reading denies it.
namespace perfmgr::health {

// Notes what each cable is. Closes the incident of one that was replaced, and gives events for
// that and for a move. Call it before the rules that count errors.
void follow_cables(Evaluation& evaluation, EquipmentMemory& equipment);

// Judges error rates, modules, and switches' heat and fans.
void judge_equipment(Evaluation& evaluation, EquipmentMemory& equipment);

// Lets the findings of these rules at a port expire.
void withdraw_equipment_findings(Evaluation& evaluation, PortKey port);

// The link at that port, with the FEC and medium that have been read of it.
Receiver receiver_at(const EquipmentMemory& equipment, const Cable& cable, PortKey port);

// When the device started, if the reading has its uptime.
std::optional<Time> boot_time(const SlowReading& reading);

}  // namespace perfmgr::health
