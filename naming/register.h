#pragma once

#include "naming/unique_names.h"
