#include "perfmgr/http/access.h"
#include "perfmgr/metrics/selection.h"

// What a client sends is used as each part of a request that perfmgr parses itself.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perfmgr;
  static const http::Access access({});
  const std::string text(reinterpret_cast<const char*>(data), size);
  http::Request request{.method = "GET", .headers = {{"host", text}, {"accept-encoding", text}}};
  const auto attempt = [](const auto& action) {
    try {
      action();
    } catch (const Error&) {
      // A refusal is a right answer.
    }
  };
  attempt([&] { request.set_target(text); });
  attempt([&] { access.admit(request); });
  attempt([&] { metrics::parse_selection({&text, 1}); });
  attempt([&] { http::parse_address(text); });
  request.accepts_gzip();
  return 0;
}
