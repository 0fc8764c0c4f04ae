#include "perfmgr/cli/command_line.h"

#include "base/error.h"
#include "perfmgr/cli/parser.h"
#include "tests/support/catch.h"

namespace perfmgr {
namespace {

const ProgramSpec kProgram{
    "tool",
    "Does things.",
    {{"db", "FILE", "The database", "/var/x.db"},
     {.name = "format", .value_name = "F", .choices = {"csv", "json"}}},
    {{"top",
      "Ranks",
      {{"selector", "SELECTOR"}},
      {{"since", "TIME"}, {"all"}},
      {{"tool top --all", "Everything."}}},
     {.name = "health",
      .positionals = {{.name = "what", .value_name = "WHAT", .required = true}},
      .failure_code = 3}}};

int run(std::vector<const char*> words, const std::function<int(const Invocation&)>& body) {
  words.insert(words.begin(), "tool");
  return run_program(kProgram, int(words.size()), words.data(), body);
}

Invocation parse(const std::vector<const char*>& words) {
  Invocation given;
  REQUIRE(run(words, [&](const Invocation& invocation) {
            given = invocation;
            return 0;
          }) == 0);
  return given;
}

}  // namespace

TEST_CASE("global options work on either side of the command") {
  const Invocation given =
      parse({"--db", "b", "top", "--since", "-2h", "health", "--db=b", "--all"});
  CHECK(given.command == "top");
  CHECK(given.arguments.get("db") == "b");
  CHECK(given.arguments.get("since") == "-2h");
  CHECK(given.arguments.get("selector") == "health");
  CHECK(given.arguments.has("all"));
  CHECK(!given.arguments.has("format"));
}

TEST_CASE("an empty value does not swallow the next word") {
  const Invocation given = parse({"top", "--db=", "n[1,2]"});
  CHECK(given.arguments.get("db") == "");
  CHECK(given.arguments.get("selector") == "n[1,2]");
}

TEST_CASE("mistakes exit with 2 and errors with 1, unless the command says otherwise") {
  const auto fail = [](const Invocation&) -> int { throw Error("no luck"); };
  CHECK(run({"top"}, fail) == 1);
  CHECK(run({"health", "x"}, fail) == 3);
  CHECK(run({"health"}, fail) == 3);
  const std::vector<std::vector<const char*>> mistakes{{},
                                                       {"tpo"},
                                                       {"top", "a", "b"},
                                                       {"top", "--db"},
                                                       {"--db", "a", "top", "--db=b"},
                                                       {"top", "--since=1h", "--since=2h"},
                                                       {"top", "--snce", "1h"},
                                                       {"top", "--format", "xml"}};
  for (const auto& words : mistakes) CHECK(run(words, fail) == 2);
}

TEST_CASE("help is also a command, and an option without its value is named") {
  const std::array help{"tool", "help", "top"}, bare{"tool", "top", "--since"};
  const Invocation asked = parse_words(kProgram, 3, help.data()).invocation;
  CHECK((asked.command == "top" && asked.arguments.has("help")));
  CHECK(parse_words(kProgram, 3, bare.data()).mistake == "--since needs a value");
}

TEST_CASE("a mistyped option gets a suggestion") {
  Arguments arguments;
  arguments.add("sinec", "1h");
  CHECK_THROWS_WITH(check_arguments(kProgram.commands[0], arguments),
                    mentions("Did you mean 'since'?"));
}

TEST_CASE("a command's help has its examples and the global options") {
  CHECK_THAT(format_help(kProgram, kProgram.commands.data()),
             mentions("tool top [OPTIONS] [SELECTOR]") && mentions("tool top --all") &&
                 mentions("(default: /var/x.db)"));
}

}  // namespace perfmgr
