#pragma once

#include <string>

#include "messages/chain/bytes.hpp"

namespace dovetail {

std::string to_base64(byte_view data);
/// The padding may be left out. The result is empty if `text` is not Base64.
bytes from_base64(std::string text);

}  // namespace dovetail
