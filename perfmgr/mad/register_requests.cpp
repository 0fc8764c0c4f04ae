#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "perfmgr/mad/registers.h"

namespace perfmgr::mad {
namespace {

// The number of the block comes first in the payload. Block 0 has all that is read here.
constexpr size_t kRegisterStart = 4;

struct Form {
  Page page;
  uint16_t id;
  int index_at;                 // the byte that takes the index; negative if there is none
  std::array<uint8_t, 8> head;  // of the register. The rest of a request is zero.
};

constexpr Form kForms[] = {
    {Page::PortNumber, 0x500A, 1, {}},
    {Page::PortLabel, 0x504A, 1, {}},
    {Page::ModuleLanes, 0x5002, 1, {}},
    {Page::BitErrors, 0x5008, 1, {0, 0, 0, 0x16}},
    {Page::Retransmissions, 0x5008, 1, {0, 0, 0, 0x22}},
    {Page::Histogram, 0x5008, 1, {0, 0, 0, 0x23}},
    {Page::HistogramBins, 0x503E, 1, {}},
    {Page::LinkMode, 0x5031, 1, {}},
    {Page::Module, 0x5031, 1, {0, 0, 0, 0, 0, 0, 0, 3}},
    {Page::ModuleInMicrowatts, 0x5031, 1, {0, 0, 0, 0, 0x20, 0, 0, 3}},
    {Page::LastDrop, 0x5031, 1, {0, 0, 0, 0, 0, 0, 0, 6}},
    {Page::Nameplate, 0x9021, -1, {}},
    {Page::Temperature, 0x900A, -1, {}},
    {Page::Fans, 0x9001, -1, {}},
    {Page::FanAlarms, 0x9007, -1, {}},
    {Page::FanSpeed, 0x9003, 0, {}},
};

static_assert(std::ranges::all_of(kForms, [](const Form& form) {
  return &form == &kForms[size_t(form.page)];
}));

}  // namespace

void ask_for(Page page, uint8_t index, Get& get) {
  const Form& form = kForms[size_t(page)];
  get.mad_class = MadClass::Vendor;
  get.attribute = kAccessRegister;
  get.modifier = form.id;
  get.payload = {};
  std::ranges::copy(form.head, &get.payload[kRegisterStart]);
  if (form.index_at >= 0) get.payload[kRegisterStart + form.index_at] = index;
}

bool only_reads(const Mad& request) {
  constexpr size_t kModifier = 20;
  const Question question = question_of(request);
  if (!is_get(request)) return false;
  if (question.mad_class != MadClass::Vendor || question.attribute == kGeneralInfo) return true;
  if (question.attribute != kAccessRegister) return false;
  const std::span payload = payload_of(request);
  return std::ranges::any_of(kForms, [&](const Form& form) {
    if (form.id != boost::endian::load_big_u32(&request[kModifier])) return false;
    Get allowed;
    ask_for(form.page, payload[kRegisterStart + std::max(form.index_at, 0)], allowed);
    return std::ranges::equal(payload, allowed.payload);
  });
}

}  // namespace perfmgr::mad
