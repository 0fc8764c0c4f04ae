#include "perfmgr/config/default_file.h"

#include <unistd.h>

#include "base/paths.h"

namespace perfmgr::config {

std::optional<std::string> named_or_default(const std::optional<std::string>& named) {
  // A default file that is there but unreadable is a mistake, not the same as none.
  if (!named && access(kDefaultConfig, F_OK) != 0 && errno == ENOENT) return {};
  return named.value_or(kDefaultConfig);
}

Section read_named_or_default(const std::optional<std::string>& named) {
  const auto path = named_or_default(named);
  return path ? Section::read_file(*path) : Section();
}

std::string database_in(const Section& configuration) {
  const Section* path = configuration.find("db");
  return path ? path->text() : kDefaultDatabase;
}

std::string default_database() {
  return database_in(access(kDefaultConfig, R_OK) == 0 ? read_named_or_default({}) : Section());
}

}  // namespace perfmgr::config
