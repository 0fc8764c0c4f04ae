#include "perfmgr/health/store/memory_codec.h"

#include <protozero/varint.hpp>

#include "perfmgr/health/rule_table.h"

namespace perfmgr::health {
namespace {

struct State {
  std::optional<Rule> rule;
  Time since;
};

// The same walk over the fields writes them and reads them.
class Codec {
 public:
  explicit Codec(std::string& output) : output_(&output) {}
  explicit Codec(std::string_view input) : next_(input.begin()), end_(input.end()) {}

  bool at_end() const { return next_ == end_; }

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (pass(fields), ...);
  }

 private:
  template <typename Number>
  void number(Number& field, uint64_t most) {
    if (output_) {
      protozero::write_varint(std::back_inserter(*output_), static_cast<uint64_t>(field));
      return;
    }
    const uint64_t value = protozero::decode_varint(&next_, end_);
    if (value > most) throw protozero::exception();
    field = static_cast<Number>(value);
  }

  void pass(uint64_t& field) { number(field, UINT64_MAX); }
  void pass(Guid& field) { number(field, UINT64_MAX); }
  void pass(uint8_t& field) { number(field, UINT8_MAX); }
  void pass(bool& field) { number(field, 1); }
  void pass(Speed& field) { number(field, uint64_t(Speed::XDR)); }
  void pass(Counter& field) {
    number(field, kCounterCount - 1);
    if (!judged_counter(field)) throw protozero::exception();
  }
  void pass(Milliseconds& field) {
    int64_t count = field.count();
    number(count, Period::everything().length().count());
    field = Milliseconds(count);
  }
  void pass(Time& field) {
    Milliseconds since_epoch = field.time_since_epoch();
    pass(since_epoch);
    field = Time(since_epoch);
  }
  void pass(std::optional<Rule>& field) {
    size_t value = field ? stored_number(*field) + 1 : 0;
    number(value, UINT8_MAX + 1);
    if (value == 0) return;
    field = rule_stored_as(uint8_t(value - 1));
    if (!field) throw protozero::exception();
  }
  template <typename Item>
  void pass(std::vector<Item>& items) {
    size_t size = items.size();
    number(size, end_ - next_);
    items.resize(size);
    for (Item& item : items) pass(item);
  }
  void pass(LinkRate& x) { (*this)(x.lanes, x.speed); }
  void pass(Bucket& x) { (*this)(x.end, x.duration, x.count, x.packets, x.lower_bound); }
  void pass(Growth& x) { (*this)(x.port.node, x.port.number, x.counter, x.forget_at, x.buckets); }
  void pass(DropBurst& x) {
    (*this)(x.start, x.end, x.lead, x.near_drops, x.far_drops, x.seen_drops, x.restarted,
            x.reported);
  }
  void pass(State& x) { (*this)(x.rule, x.since); }
  void pass(Memory& x) {
    std::vector<State> others;
    for (const auto& [rule, since] : x.states) others.push_back({rule, since});
    State one;
    if (!others.empty()) {
      one = others.back();
      others.pop_back();
    }
    (*this)(x.growth, x.bursts, x.forget_bursts_at, one, x.rates.former, x.rates.accepted,
            x.accepted_absence);
    if (!others.empty() || !at_end()) pass(others);
    others.push_back(one);
    for (const State& state : others) {
      if (state.rule) x.states[*state.rule] = state.since;
    }
  }

  std::string* output_ = nullptr;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace

std::string encode(Memory memory) {
  std::string bytes;
  Codec writer(bytes);
  writer(memory);
  return bytes;
}

std::optional<Memory> decode_memory(std::string_view bytes) {
  Memory memory;
  Codec reader(bytes);
  try {
    reader(memory);
  } catch (const protozero::exception&) {
    return {};
  }
  if (!reader.at_end()) return {};
  return memory;
}

}  // namespace perfmgr::health
