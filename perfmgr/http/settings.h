#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace perfmgr::http {

struct Address {
  std::string host = "127.0.0.1";  // a name, or an IP address without brackets
  uint16_t port = 9315;            // 0 takes a free one

  bool is_loopback() const;
  bool operator==(const Address&) const = default;
};

// "9315", which is on loopback, "HOST:9315", "[::1]:9315", or ":9315" for every IPv4 address.
// Throws UsageError.
Address parse_address(std::string_view text);
std::string to_string(const Address& address);

struct Limits {
  // More wait in the kernel's backlog. With the files that answers open, this keeps descriptors
  // under 1024: that is the usual limit, and ibsim's preload takes over those from 1024.
  size_t connections = 512;
  size_t request_bytes = size_t{32} << 10;      // the request line and headers
  size_t waiting_requests = 32;                 // of queries, and of scrapes
  size_t slow_downloads = 8;                    // for each kind of request
  Milliseconds client_timeout{10'000};          // to send a request
  Milliseconds send_timeout{120'000};           // to take one piece of the answer
  Milliseconds query_timeout{30'000};           // to make an answer, from the request on
  uint64_t answer_bytes = uint64_t{256} << 20;  // of a report, before compression

  bool operator==(const Limits&) const = default;
};

struct Settings {
  Address address;
  std::string token_file;
  std::vector<std::string> allowed_hosts;  // besides IP addresses, localhost and this machine
  bool job_owners = false;  // whether the owners and names of Slurm's jobs are served
  Limits limits;

  bool operator==(const Settings&) const = default;
};

// Throws Error if the token is needed but not given, or its file is unusable. Opens no socket.
void check(const Settings& settings);

}  // namespace perfmgr::http
