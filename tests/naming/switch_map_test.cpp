#include "naming/switch_map.h"

#include <sys/stat.h>

#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "naming/map_check.h"
#include "naming/map_editor.h"
#include "tests/naming/site.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::naming {
namespace {

using Entries = std::unordered_map<Guid, std::string>;
using Kinds = std::vector<std::string_view>;

Kinds kinds_of(const std::vector<MapProblem>& findings) {
  Kinds kinds;
  for (const MapProblem& finding : findings) kinds.push_back(to_string(finding.kind));
  return kinds;
}

std::string content_of(const std::string& path) { return read_text_file(path, kLargestMapFile); }

}  // namespace

TEST_CASE("a map reads the same however it was saved") {
  const test::ScratchFolder folder;
  for (const char* text :
       {"0xab \"Zürich 1\"\n0xcd \"b\"\n", "\uFEFF0xab \"Zürich 1\"\r\n0xcd \"b\"\r\n",
        "# names\n\n  0XAB\tZürich 1  # top\n\t0x00000000000000CD b", "0xab Zürich 1\r\n0xcd b\r\n",
        "0xab\u00a0\"Zürich 1\"\n\u00a0 0xcd \"b\" # \"c\"\n"}) {
    CAPTURE(text);
    const SwitchMap map = read_switch_map(folder.write("map", text));
    CHECK(map.names == Entries{{Guid{0xab}, "Zürich 1"}, {Guid{0xcd}, "b"}});
    CHECK(map.problems.empty());
  }
}

TEST_CASE("a bad line is reported by number and costs no other name") {
  const SwitchMap map =
      collect_names(parse_map_lines("0x1 a\n0xzz b\n0x3\n0x1 again\n0x5 e\n"), "f");
  CHECK(map.names == Entries{{Guid{1}, "a"}, {Guid{5}, "e"}});
  REQUIRE(map.problems.size() == 3);
  CHECK_THAT(map.problems[0], mentions("f:2: '0xzz' is not a GUID"));
  CHECK_THAT(map.problems[1], mentions("f:3: the name is missing"));
  CHECK_THAT(map.problems[2], mentions("f:4: 0x0000000000000001 is 'a' already"));
}

TEST_CASE("a line that the other tools read oddly gives their name and a fault") {
  for (const auto& [text, name] : {std::pair("0x10 \"rack#3\"", "rack"),
                                   {"0x10 # spare", "spare"},
                                   {"0x10 \"a\" b", "a"},
                                   {"0x10 'a'", "'a'"},
                                   {"16 a", "a"},
                                   {"020 a", "a"}}) {
    const MapLine line = parse_map_line(text);
    CHECK(line.guid == Guid{16});
    CHECK(line.name == name);
    CHECK(!line.fault.empty());
  }
}

TEST_CASE("a GUID without 0x is understood, with a fault") {
  for (const char* text : {"0002c90300a1b2c0 a", "0002:c903:00a1:b2c0 a"}) {
    CHECK(parse_map_line(text).guid == Guid{0x0002c90300a1b2c0});
    CHECK_THAT(parse_map_line(text).fault, mentions("reject the whole file"));
  }
}

TEST_CASE("a name that would be read differently is never written") {
  for (const std::string& name : std::vector<std::string>{
           "", "a#b", "a\"b", "a\nb", " a", "a\tb", "\x1b[2J", "\xff", std::string(234, 'x')}) {
    CHECK_THROWS_AS(format_map_line(Guid{1}, name), UsageError);
  }
  CHECK(format_map_line(Guid{1}, std::string(233, 'x')).size() == kLongestMapLine);
}

TEST_CASE("the example map has no faults") {
  const auto lines = parse_map_lines(content_of("etc/ib-node-name-map.example"));
  CHECK(check_lines(lines).empty());
  CHECK(collect_names(lines, "").names.size() == 4);
}

TEST_CASE("an edit keeps comments, order, mode and the link") {
  const test::ScratchFolder folder;
  const std::string path =
      folder.write("map", "# caf\xe9\n0x2 b # top\nnonsense\n0x1 a\n0x2 again\n0x3 c");
  chmod(path.c_str(), 0640);
  std::filesystem::create_symlink("map", folder.path("link"));
  MapEditor editor(folder.path("link"));
  editor.set(Guid{2}, "new b");
  editor.replace(Guid{1}, Guid{9}, "a");
  editor.set(Guid{4}, "d");
  CHECK(editor.remove(Guid{3}));
  CHECK(!editor.remove(Guid{3}));
  editor.save();
  CHECK(content_of(path) ==
        "# caf\xe9\n0x0000000000000002 \"new b\"  # top\nnonsense\n0x0000000000000009 \"a\"\n"
        "0x0000000000000004 \"d\"\n");
  CHECK(std::filesystem::is_symlink(folder.path("link")));
  CHECK(std::filesystem::status(path).permissions() == std::filesystem::perms(0640));
}

TEST_CASE("a comment moves above an entry that it would make too long") {
  const test::ScratchFolder folder;
  const std::string comment = "# " + std::string(240, 'c');
  MapEditor editor(folder.write("map", "0x1 a " + comment));
  editor.set(Guid{1}, "b");
  editor.save();
  CHECK(content_of(folder.path("map")) == comment + "\n0x0000000000000001 \"b\"\n");
}

TEST_CASE("edits made at once are all kept") {
  const test::ScratchFolder folder;
  std::vector<std::jthread> editors;
  for (uint64_t i = 1; i <= 8; ++i) {
    editors.emplace_back([&folder, i] {
      MapEditor editor(folder.path("map"));
      editor.set(Guid{i}, "n" + std::to_string(i));
      editor.save();
    });
  }
  editors.clear();
  CHECK(read_switch_map(folder.path("map")).names.size() == 8);
}

TEST_CASE("check finds each kind of fault") {
  test::Tree site(2, 2);
  site.switch_off(site.hosts[1]);
  const auto lines = parse_map_lines(fmt::format(
      "{0} a\n{0} b\n{1} A\noops\n{2} port\n0x77 lost\n0x78 lost2\n{3} down\n{4} s\n",
      to_string(site.leaves[0]), to_string(site.leaves[1]), to_string(Guid{raw(site.hosts[0]) + 1}),
      to_string(site.hosts[1]), to_string(site.spines[0])));
  site.map = collect_names(lines, "");
  site.rename();
  CHECK(kinds_of(check_lines(lines)) == Kinds{"duplicate_guid", "duplicate_name", "syntax"});
  CHECK(kinds_of(check_against(lines, site.topology, site.names)) ==
        Kinds{"port_guid", "not_in_fabric", "not_in_fabric", "down", "unnamed"});
}

TEST_CASE("a switch with the cables of one that is gone is offered its name") {
  test::Tree site(3, 2);
  site.map.names = {{site.spines[1], "Bob's"}};
  site.rename();
  const Guid successor = site.replace(site.spines[1], test::kUnmanaged);
  site.rename();
  const auto moves = find_moves(site.map, site.topology, site.names);
  REQUIRE(moves.size() == 1);
  CHECK(moves[0].certain);
  CHECK_THAT(describe(moves[0]), mentions("set --move " + to_string(successor) + " 'Bob'\\''s'"));
}

TEST_CASE("with no history, a lost entry is offered to the switch that has come by its name") {
  test::Tree site(3, 2);
  site.map.names = {{Guid{0x77}, "leaf-node[005-008]"}};
  site.rename();
  const auto moves = find_moves(site.map, site.topology, site.names);
  REQUIRE(moves.size() == 1);
  CHECK(moves[0].node == site.leaves[1]);
  CHECK(!moves[0].certain);
}

}  // namespace perfmgr::naming
