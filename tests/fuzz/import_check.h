#pragma once

#include <cassert>

#include "perfmgr/import/parsers.h"

namespace perfmgr::test {

// Any text is refused with an Error, or gives a snapshot that survives being stored.
inline int check_import(imports::Parsed (*parse)(imports::TextFile&), const uint8_t* data,
                        size_t size) {
  imports::TextFile file("input", std::string(data, data + size));
  imports::Snapshot snapshot;
  try {
    snapshot = parse(file).snapshot;
  } catch (const Error&) {
    return 0;
  }
  const std::vector<uint8_t> bytes = imports::encode(snapshot);
  const imports::Snapshot again = imports::decode(bytes);
  assert(again.topology == snapshot.topology && again.levels == snapshot.levels);
  assert(imports::encode(again) == bytes);
  return 0;
}

}  // namespace perfmgr::test
