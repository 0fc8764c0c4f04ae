#pragma once

#include "perfmgr/http/message.h"
#include "perfmgr/http/settings.h"

namespace perfmgr::http {

bool is_ip_address(const std::string& text);

// Decides who may ask.
class Access {
 public:
  // Reads the token. Throws Error.
  explicit Access(const Settings& settings);

  // Throws Refusal.
  void admit(const Request& request) const;

 private:
  void check_host(const Request& request) const;
  void check_token(const Request& request) const;

  std::vector<std::string> hosts_;
  std::string token_;  // empty if none is needed
};

}  // namespace perfmgr::http
