// Moves packets through a fabric one at a time, under credit flow control, so that stalls arise
// and are not modelled. It shares no code with the product. Reads a scene from standard input and
// prints what each port counted, both as JSON; packets.py has the fields.
//
// Time passes in slots, in which a link at the full rate sends one packet. A switch has a buffer
// for each input, and each output serves its packets in the order that they came. A packet holds
// its place in the buffer, and so the sender's credit, until it leaves. There is one virtual lane.
#include <algorithm>
#include <deque>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <utility>

namespace {

using nlohmann::json;

struct Packet {
  int to;  // an adapter's port
  int job;
  int came_by;  // the port whose credit it holds; negative before it is sent
};

// A link's transmitter, or an adapter's way into its host's memory.
struct Port {
  int far_node = 0;
  int intake = -1;  // if it leads to an adapter, the Port that empties that adapter's buffer
  bool is_intake = false;
  double rate = 1;  // packets a slot
  double free_at = 0;
  int credit = 0;
  std::deque<Packet> queue;
  bool listed = false;
  long sent = 0;
  long waited = 0;  // slots with a packet to send and no credit
};

struct Message {
  int from;
  int to;
  int packets;
};

// It computes, sends its messages, and waits until all have arrived.
struct Job {
  long until = 0;
  double compute = 0;
  std::vector<Message> messages;
  long sends_at = 0;
  long under_way = 0;
  long delivered = 0;
};

class Network {
 public:
  explicit Network(const json& scene)
      : exits_(scene["exits"].get<decltype(exits_)>()), dice_(scene["seed"].get<unsigned>()) {
    for (const json& link : scene["ports"]) {
      Port& port = ports_.emplace_back();
      port.far_node = link["far_node"];
      port.rate = link["rate"];
      port.credit = scene["buffer"];
    }
    links_ = ports_.size();
    for (size_t i = 0; i < links_; ++i) {
      if (!exits_[size_t(ports_[i].far_node)].empty()) continue;
      ports_[i].intake = int(ports_.size());
      ports_.emplace_back().is_intake = true;
    }
    for (const json& given : scene["jobs"]) {
      Job& job = jobs_.emplace_back();
      job.sends_at = given["since"];
      job.until = given["until"];
      job.compute = given["compute"];
      for (const json& m : given["messages"]) job.messages.push_back({m[0], m[1], m[2]});
    }
  }

  void change(const json& change) {
    const size_t which = change["which"];
    const double value = change["value"];
    if (change["what"] == "rate") ports_[which].rate = value;
    if (change["what"] == "intake") ports_[size_t(ports_[which].intake)].rate = value;
    if (change["what"] == "compute") jobs_[which].compute = value;
  }

  void run_slot(long now) {
    for (size_t i = 0; i < jobs_.size(); ++i) {
      const Job& job = jobs_[i];
      if (job.under_way == 0 && job.sends_at <= now && now < job.until) post(int(i));
    }
    // Taking the ports in a fixed order would favour some inputs for ever.
    std::shuffle(busy_.begin(), busy_.end(), dice_);
    for (const int port : busy_) send(port, now);
    std::erase_if(busy_, [&](int id) {
      Port& port = ports_[size_t(id)];
      port.listed = !port.queue.empty();
      return !port.listed;
    });
    for (const Packet& packet : arriving_) receive(packet);
    for (const int port : credits_) ++ports_[size_t(port)].credit;
    arriving_.clear();
    credits_.clear();
  }

  // What each link counted since the last call.
  json take_counts() {
    std::vector<long> sent;
    std::vector<long> waited;
    for (size_t i = 0; i < links_; ++i) {
      sent.push_back(std::exchange(ports_[i].sent, 0));
      waited.push_back(std::exchange(ports_[i].waited, 0));
    }
    return {{"sent", sent}, {"waited", waited}};
  }

  long delivered(size_t job) const { return jobs_[job].delivered; }

 private:
  void enqueue(int id, const Packet& packet) {
    Port& port = ports_[size_t(id)];
    port.queue.push_back(packet);
    if (!std::exchange(port.listed, true)) busy_.push_back(id);
  }

  // The messages of one adapter take turns, a packet at a time.
  void post(int number) {
    Job& job = jobs_[size_t(number)];
    const int longest = std::ranges::max(job.messages, {}, &Message::packets).packets;
    for (int i = 0; i < longest; ++i) {
      for (const Message& message : job.messages) {
        if (i >= message.packets) continue;
        enqueue(message.from, {message.to, number, -1});
        ++job.under_way;
      }
    }
  }

  void send(int id, long now) {
    Port& port = ports_[size_t(id)];
    if (port.free_at >= double(now + 1)) return;
    if (!port.is_intake && port.credit == 0) {
      ++port.waited;
      return;
    }
    const Packet packet = port.queue.front();
    port.queue.pop_front();
    port.free_at = std::max(port.free_at, double(now)) + 1 / port.rate;
    if (packet.came_by >= 0) credits_.push_back(packet.came_by);
    if (port.is_intake) return deliver(jobs_[size_t(packet.job)], now);
    --port.credit;
    ++port.sent;
    arriving_.push_back({packet.to, packet.job, id});
  }

  void deliver(Job& job, long now) {
    ++job.delivered;
    if (--job.under_way > 0) return;
    const double jitter = 0.9 + 0.2 * double(dice_() % 1000) / 1000;
    job.sends_at = now + long(job.compute * jitter);
  }

  // Of several exits it takes the one with the shortest queue, and any of them on a tie.
  void receive(const Packet& packet) {
    const Port& input = ports_[size_t(packet.came_by)];
    if (input.intake >= 0) return enqueue(input.intake, packet);
    const std::vector<int>& exits = exits_[size_t(input.far_node)][size_t(packet.to)];
    const size_t first = exits.size() > 1 ? dice_() : 0;
    int best = exits.at(first % exits.size());
    for (size_t i = 1; i < exits.size(); ++i) {
      const int exit = exits[(first + i) % exits.size()];
      if (ports_[size_t(exit)].queue.size() < ports_[size_t(best)].queue.size()) best = exit;
    }
    enqueue(best, packet);
  }

  // By node and then by receiving adapter, the ports that a packet may leave by. None for adapters.
  std::vector<std::vector<std::vector<int>>> exits_;
  std::minstd_rand dice_;
  std::vector<Port> ports_;  // the links, and then the intakes
  size_t links_ = 0;
  std::vector<Job> jobs_;
  std::vector<int> busy_;  // the ports that have packets
  std::vector<Packet> arriving_;
  std::vector<int> credits_;  // on their way back
};

}  // namespace

int main() {
  const json scene = json::parse(std::cin);
  Network network(scene);
  const long slots = scene["slots"];
  const long end = slots * scene["steps"].get<long>();
  std::multimap<long, json> changes;
  for (const json& change : scene["changes"]) changes.emplace(change["at"].get<long>(), change);
  json steps = json::array();
  for (long now = 0; now < end; ++now) {
    for (; !changes.empty() && changes.begin()->first <= now; changes.erase(changes.begin())) {
      network.change(changes.begin()->second);
    }
    network.run_slot(now);
    if ((now + 1) % slots == 0) steps.push_back(network.take_counts());
  }
  std::cout << json{{"steps", steps}, {"progress", network.delivered(0)}} << '\n';
}
