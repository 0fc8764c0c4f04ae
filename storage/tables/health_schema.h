#pragma once

namespace perfmgr::storage {

// Creates the tables of the health rules and of alerts, which docs/health.md describes.
extern const char* const kHealthSchema;

}  // namespace perfmgr::storage
