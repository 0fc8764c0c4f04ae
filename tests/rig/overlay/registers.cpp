#include "tests/rig/overlay/registers.h"

#include <arpa/inet.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <map>
#include <vector>

namespace rig::registers {
namespace {

constexpr uint8_t kVendorClass = 0x0A;
constexpr uint16_t kGeneralInfo = 0x17, kConfigSpace = 0x50, kAccessRegister = 0x51;
constexpr uint8_t kBadAttribute = 0x0C, kNoSuchRegister = 0x14, kBadParameter = 0x1C;
constexpr size_t kBlockSize = 220;

using Bytes = std::vector<uint8_t>;

// It answers a request whose first eight bytes are `index` wherever `mask` has a bit.
struct Image {
  uint64_t mask = 0, index = 0;
  Bytes bytes;
};
// By the ID of a register, or of an attribute.
using Device = std::map<unsigned, std::vector<Image>>;

uint64_t number_at(const uint8_t* at, int size) {
  uint64_t number = 0;
  for (int i = 0; i < size; ++i) number = number << 8 | at[i];
  return number;
}

// By LID. The file is replaced whole when it changes.
const std::map<int, Device>& devices() {
  static std::map<int, Device> loaded;
  static ino_t loaded_file = 0;
  const std::string path = setting("DIR") + "/registers.txt";
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || status.st_ino == loaded_file) return loaded;
  loaded_file = status.st_ino;
  loaded.clear();
  std::ifstream file(path);
  unsigned lid = 0, id = 0;
  Image image;
  for (std::string hex; file >> std::hex >> lid >> id >> image.mask >> image.index >> hex;) {
    image.bytes.clear();
    for (size_t i = 0; i < hex.size(); i += 2) {
      image.bytes.push_back(std::stoi(hex.substr(i, 2), nullptr, 16));
    }
    loaded[int(lid)][id].push_back(image);
  }
  return loaded;
}

// Writes one block of the first image that fits `index` to `data`.
uint8_t read(const Device& device, unsigned id, uint64_t index, size_t block, uint8_t* data) {
  const auto images = device.find(id);
  if (images == device.end()) return kNoSuchRegister;
  for (const Image& image : images->second) {
    if ((index & image.mask) != image.index) continue;
    for (size_t i = 0, at = block * kBlockSize; i < kBlockSize; ++i, ++at) {
      data[i] = at < image.bytes.size() ? image.bytes[at] : 0;
    }
    return 0;
  }
  return kBadParameter;
}

// Gives the MAD's status. A Set is answered like a Get, and changes nothing.
uint8_t serve(const Device& device, Packet& packet) {
  const uint64_t modifier = number_at(packet.mad + 20, 4);
  uint8_t* data = packet.mad + 32;
  switch (packet.attribute()) {
    case kGeneralInfo:
      return read(device, kGeneralInfo, 0, 0, data);
    case kConfigSpace:
      return read(device, kConfigSpace, (modifier >> 24 << 16) | (modifier & 0xFFFF), 0, data);
    case kAccessRegister:
      return read(device, modifier, number_at(data + 4, 8), number_at(data, 2), data + 4);
    default:
      return kBadAttribute;
  }
}

}  // namespace

bool is_request(const Packet& packet) { return packet.mad[1] == kVendorClass; }

void answer(const Packet& request, Packet& reply) {
  const int lid = ntohs(uint16_t(request.dlid));
  std::ofstream(setting("DIR") + "/register-requests.txt", std::ios::app)
      << std::hex << lid << ' ' << int(request.method()) << ' ' << request.attribute() << ' '
      << number_at(request.mad + 20, 4) << ' ' << number_at(request.mad + 36, 8) << std::setw(16)
      << std::setfill('0') << number_at(request.mad + 44, 8) << '\n';
  const auto& known = devices();
  const auto device = known.find(lid);
  if (device == known.end()) return;
  reply = request;
  std::swap(reply.dlid, reply.slid);
  std::swap(reply.dqp, reply.sqp);
  reply.status = 0;
  reply.mad[3] = 0x81;
  reply.mad[5] = serve(device->second, reply);
}

}  // namespace rig::registers
