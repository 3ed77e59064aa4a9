#pragma once

#include <string_view>

namespace dovetail {

/// Dovetail's version, as MAJOR.MINOR.PATCH.
std::string_view release();

}  // namespace dovetail
