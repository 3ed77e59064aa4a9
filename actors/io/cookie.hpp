#pragma once

// A node writes its RPC login to a new cookie file at each start, which only its own user may read.
// So the service, which has a user of its own, reads a copy that a second process keeps up to date.

#include <filesystem>
#include <optional>
#include <string>

namespace dovetail::io {

/// "USER:PASSWORD", from the cookie itself or else from its copy.
std::optional<std::string> read_cookie(const std::filesystem::path& cookie);

/// Why `read_cookie` gave nothing, and the cure.
std::string cookie_problem(const std::filesystem::path& cookie);

/// Makes the copy equal to the cookie, or deletes it if there is no cookie. Returns whether there
/// is a copy now, and throws if it cannot be written.
bool share_cookie(const std::filesystem::path& cookie);

}  // namespace dovetail::io
