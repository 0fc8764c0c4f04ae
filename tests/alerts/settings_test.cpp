#include "perfmgr/alerts/settings.h"

#include "tests/support/catch.h"

namespace perfmgr::alerts {
namespace {

Settings settings_from(const std::string& yaml) {
  return read_settings(config::Section::parse("alerts: " + yaml, "test.yaml"));
}

TEST_CASE("routes get distinct names that hold no secret") {
  std::vector<std::string> names;
  for (const Destination& destination :
       settings_from("[{webhook: 'https://me:pw@chat.example/T0KEN?k=1'},"
                     " {webhook: 'https://chat.example/other'},"
                     " {command: [/bin/page, T0KEN]}, {syslog: local3}]")
           .destinations) {
    names.push_back(destination.name);
  }
  CHECK(names == std::vector<std::string>{"log", "webhook https://chat.example",
                                          "webhook https://chat.example (2)", "command /bin/page",
                                          "syslog"});
}

TEST_CASE("an Alertmanager's address may have a prefix, or the whole path") {
  const std::string url = GENERATE("http://am.example:9093/x", "http://am.example:9093/x/",
                                   "http://am.example:9093/x/api/v2/alerts");
  CHECK(settings_from("{alertmanager: '" + url + "'}").destinations.at(1).endpoint.url ==
        "http://am.example:9093/x/api/v2/alerts");
}

TEST_CASE("mistakes in alert routes are named") {
  const auto [yaml, complaint] = GENERATE(table<std::string, std::string>(
      {{"[{webhok: 'http://a.example'}]", "Did you mean 'webhook'"},
       {"[{webhook: a.example/hook}]", "not a URL"},
       {"[{webhook: 'ftp://a.example'}]", "not a URL"},
       {"[{webhook: 'http://a.example', resend: 1m}]", "unknown key"},
       {"[{webhook: 'http://a.example', token-file: a, basic-auth-file: b}]", "either"},
       {"[{command: 'mail -s ib root'}]", "no shell"},
       {"[{command: []}]", "program is missing"},
       {"[{command: a, labels: {my-site: x}}]", "label's name"},
       {"[{alertmanager: 'http://a.example', labels: {severity: page}}]", "sets this label"},
       {"[{command: a, name: log}]", "another route"},
       {"[{pagerduty: 'https://a.example'}]", "routing-key-file"},
       {"[{smtp: a.example}]", "'to' is missing"},
       {"[{smtp: me@a.example, to: me@a.example}]", "not a mail server"},
       {"[{smtp: a.example, to: 'Me <me@a.example>'}]", "plain mail address"},
       {"[{syslog: kernel}]", "local0"}}));
  CHECK_THROWS_WITH(settings_from(yaml), mentions(complaint) && mentions("test.yaml:1"));
}

}  // namespace
}  // namespace perfmgr::alerts
