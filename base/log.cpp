#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <cstdlib>

#include "base/text.h"

namespace perfmgr::log {
namespace {

constexpr std::array kSpdlogLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                   spdlog::level::err};
constexpr std::array kSyslogPriorities{7, 6, 4, 3};

// The journal adds its own time, and reads the priority from a prefix.
const bool to_journal = std::getenv("JOURNAL_STREAM") != nullptr;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("perfmgr", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(to_journal ? "%v" : "%Y-%m-%d %T.%e %l: %v");
    return made;
  }();
  return instance;
}

}  // namespace

void set_level(Level level) { logger().set_level(kSpdlogLevels[static_cast<size_t>(level)]); }

void write(Level level, std::string_view message) {
  const auto index = static_cast<size_t>(level);
  const std::string prefix = to_journal ? fmt::format("<{}>", kSyslogPriorities[index]) : "";
  logger().log(kSpdlogLevels[index], prefix + printable(message));
}

}  // namespace perfmgr::log
