#pragma once

#include <string>
#include <string_view>

namespace dovetail {

/// A file as an editor or a spreadsheet saved it, made plain: UTF-8 with no byte order mark, with
/// `\n` to end its lines, and with ordinary spaces for no-break ones and none of zero width.
std::string plain_text(std::string_view saved);

}  // namespace dovetail
