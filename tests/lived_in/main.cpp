#include "base/log.h"
#include "base/units.h"
#include "perfmgr/cli/command_line.h"
#include "tests/lived_in/month.h"

int main(int argc, char** argv) {
  using namespace perfmgr;
  const ProgramSpec program{
      .name = "write_month",
      .summary = "Writes a made-up history that ends on 2026-06-30 at noon UTC, for timing queries",
      .options = {{.name = "db", .value_name = "FILE", .help = "To create", .required = true},
                  {"fabric", "SOURCE", "fattree:RADIX:PODS", "fattree:8:4"},
                  {"interval", "DURATION", "Between the sweeps of the last hour", "10s"},
                  {"reboots", "N", "Of the whole cluster", "5"},
                  {.name = "still", .help = "Nothing ever happens"}}};
  return run_program(program, argc, argv, [](const Invocation& invocation) {
    const Arguments& given = invocation.arguments;
    log::set_level(log::Level::Error);
    test::write({.database = *given.get("db"),
                 .fabric = given.get_or("fabric", "fattree:8:4"),
                 .interval = parse_duration(given.get_or("interval", "10s")),
                 .reboots = unsigned(std::stoul(given.get_or("reboots", "5"))),
                 .lived_in = !given.has("still")});
    return 0;
  });
}
