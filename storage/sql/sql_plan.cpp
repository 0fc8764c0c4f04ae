#include "storage/sql/sql_plan.h"

#include <algorithm>
#include <numeric>

#include "storage/sqlite.h"

namespace perfmgr::storage {
namespace {

using namespace sql_column;

enum class Test : char {
  Equal = '=',
  AtLeast = ']',
  Above = '>',
  AtMost = '[',
  Below = '<',
  Unequal = '!',
  Like = '%',
  Glob = '*'
};

// In a plan, each is two letters: its column's and its test's.
constexpr char kFirstColumn = 'A';

struct Constraint {
  int column;
  Test test;
  sqlite3_value* value;

  bool has_text() const { return sqlite3_value_type(value) == SQLITE_TEXT; }
  const char* text() const { return reinterpret_cast<const char*>(sqlite3_value_text(value)); }
  std::optional<double> number() const {
    const int type = sqlite3_value_numeric_type(value);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return {};
    return sqlite3_value_double(value);
  }
};

std::optional<Test> test_of(int operation) {
  constexpr std::array<std::pair<int, Test>, 8> kTests{
      {{SQLITE_INDEX_CONSTRAINT_EQ, Test::Equal},
       {SQLITE_INDEX_CONSTRAINT_GE, Test::AtLeast},
       {SQLITE_INDEX_CONSTRAINT_GT, Test::Above},
       {SQLITE_INDEX_CONSTRAINT_LE, Test::AtMost},
       {SQLITE_INDEX_CONSTRAINT_LT, Test::Below},
       {SQLITE_INDEX_CONSTRAINT_NE, Test::Unequal},
       {SQLITE_INDEX_CONSTRAINT_LIKE, Test::Like},
       {SQLITE_INDEX_CONSTRAINT_GLOB, Test::Glob}}};
  for (const auto& [known, test] : kTests) {
    if (known == operation) return test;
  }
  return {};
}

// By how much it may be hoped to divide the rows; 0 if it is of no use.
double narrowing(int column, Test test) {
  if (column < kTime || column == kSeconds) return 0;
  if (test == Test::Like || test == Test::Glob) return is_text(column) ? 10 : 0;
  if (column >= kFirstCounter) return test == Test::Below || test == Test::AtMost ? 0 : 100;
  // SQLite does not tell the collation of a != b.
  if (test == Test::Unequal) return 0;
  return test == Test::Equal && column != kPort ? 10'000 : 10;
}

template <typename T>
bool holds(const T& left, Test test, const T& right) {
  if (left == right) return test == Test::Equal || test == Test::AtLeast || test == Test::AtMost;
  if (test == Test::Unequal) return true;
  return left < right ? test == Test::Below || test == Test::AtMost
                      : test == Test::Above || test == Test::AtLeast;
}

// False only if it is certain that the port's rows fail it.
bool may_match(PortId id, const PortCatalogue::Port& port, const Constraint& constraint) {
  if (!is_text(constraint.column)) {
    const double own = constraint.column == kPortId ? id : port.number;
    const auto number = constraint.number();
    return !number || holds(own, constraint.test, *number);
  }
  if (!constraint.has_text()) return true;
  const std::string own = port_text(port, constraint.column);
  if (constraint.test == Test::Like) return sqlite3_strlike(constraint.text(), own.c_str(), 0) == 0;
  if (constraint.test == Test::Glob) return sqlite3_strglob(constraint.text(), own.c_str()) == 0;
  return holds<std::string_view>(own, constraint.test, constraint.text());
}

PortCatalogue::Label label_of(int column) {
  return column == kNodeGuid ? PortCatalogue::kGuid
         : column == kHost   ? PortCatalogue::kHost
                             : PortCatalogue::kNodeName;
}

// A join asks once for each of its rows, so an equality must not cost a look at every port.
std::vector<PortId> candidates(PortCatalogue& catalogue, std::span<const Constraint> constraints) {
  const size_t count = catalogue.ports().size();
  for (const Constraint& constraint : constraints) {
    if (constraint.test != Test::Equal) continue;
    if (constraint.column == kPortId) {
      const double id = constraint.number().value_or(-1);
      return id >= 0 && id < double(count) ? std::vector{PortId(id)} : std::vector<PortId>();
    }
    if (!is_text(constraint.column) || !constraint.has_text()) continue;
    std::string_view text = constraint.text();
    if (constraint.column == kName) text = text.substr(0, text.rfind(':'));
    return catalogue.find(label_of(constraint.column), text);
  }
  std::vector<PortId> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

PortChoice choose_matching(PortCatalogue& catalogue, std::span<const Constraint> constraints) {
  std::vector<std::pair<PortId, uint32_t>> cells;
  for (const PortId id : candidates(catalogue, constraints)) {
    const PortCatalogue::Port& port = catalogue.ports()[id];
    const auto matches = [&](const Constraint& each) { return may_match(id, port, each); };
    if (port.node && std::ranges::all_of(constraints, matches)) cells.emplace_back(id, id);
  }
  return choose_numbers(std::move(cells));
}

void narrow(Period& period, const Constraint& constraint) {
  const auto number = constraint.number();
  // Text compares as later than every number, which would give all rows or none without a word.
  if (!number) {
    throw Error(
        "time is in milliseconds since 1970. Compare it with 1000 * strftime('%s', "
        "'2027-01-31 14:00').");
  }
  const Time time{Milliseconds(int64_t(std::clamp(*number, 0.0, 0x1p52)))};
  const Test test = constraint.test;
  if (test != Test::Below && test != Test::AtMost) period.since = std::max(period.since, time);
  if (test != Test::Above && test != Test::AtLeast) {
    period.until = std::min(period.until, time + Milliseconds(1));
  }
}

void require_guid_as_text(const Constraint& constraint) {
  if (constraint.column == kNodeGuid && sqlite3_value_type(constraint.value) == SQLITE_INTEGER) {
    throw Error(
        "node_guid is text here, and equals no integer. Compare it with printf('0x%016x', GUID).");
  }
}

}  // namespace

std::string port_text(const PortCatalogue::Port& port, int column) {
  return column == kName ? port.name() : port.node->labels[label_of(column)];
}

int choose_plan(sqlite3_index_info& index, int end) {
  std::string plan;
  double rows = 1e12;
  for (int i = 0; i < index.nConstraint; ++i) {
    const int column = index.aConstraint[i].iColumn;
    const auto test = test_of(index.aConstraint[i].op);
    const double factor =
        test && index.aConstraint[i].usable && column < end ? narrowing(column, *test) : 0;
    if (factor == 0 || sqlite3_stricmp(sqlite3_vtab_collation(&index, i), "BINARY") != 0) continue;
    plan += {char(kFirstColumn + column), char(*test)};
    index.aConstraintUsage[i].argvIndex = int(plan.size() / 2);
    rows /= factor;
  }
  CounterSet counters = low_set(index.colUsed >> kFirstCounter);
  for (size_t i = 0; i < kPeakCounters.size(); ++i) {
    if (index.colUsed >> (kFirstPeak + i) & 1) counters.add(kPeakCounters[i]);
  }
  index.idxNum = int(counters.bits());
  index.idxStr = sqlite3_mprintf("%s", plan.c_str());
  index.needToFreeIdxStr = 1;
  index.estimatedCost = rows;
  index.estimatedRows = int64_t(rows) + 1;
  return int(plan.size() / 2);
}

RowQuery follow_plan(int number, std::string_view plan, sqlite3_value** values,
                     PortCatalogue& catalogue) {
  RowQuery query{.counters = CounterSet::from_bits(number)};
  std::vector<Constraint> on_ports;
  for (size_t i = 0; i < plan.size(); i += 2) {
    const Constraint constraint{plan[i] - kFirstColumn, Test(plan[i + 1]), values[i / 2]};
    if (sqlite3_value_type(constraint.value) == SQLITE_NULL) return {};
    require_guid_as_text(constraint);
    if (constraint.column == kTime) {
      narrow(query.period, constraint);
    } else if (constraint.column < kFirstCounter) {
      on_ports.push_back(constraint);
    } else if (const auto bound = constraint.number();
               bound && !holds(0.0, constraint.test, *bound)) {
      query.nonzero.add(static_cast<Counter>(constraint.column - kFirstCounter));
    }
  }
  query.counters |= query.nonzero;
  query.ports = choose_matching(catalogue, on_ports);
  return query;
}

}  // namespace perfmgr::storage
