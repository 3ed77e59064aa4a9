#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace dovetail::wallet {

/// Why a wallet cannot be read or followed. The text names the cause, and quotes nothing that could
/// be a key, so it may be logged.
class wallet_error : public std::runtime_error {
public:
  explicit wallet_error(const std::string& cause, bool is_other_network = false)
      : std::runtime_error{cause}, is_other_network_{is_other_network} {}

  /// The wallet may be sound, but it belongs elsewhere.
  bool is_other_network() const { return is_other_network_; }

private:
  bool is_other_network_;
};

/// Of a descriptor, or of an exported file.
inline constexpr std::size_t text_bytes_max = 4'000'000;
/// In a whole wallet. A key counts once for each path, and an `addr` or `raw` counts as one.
inline constexpr std::size_t keys_max = 1'000;
/// After an extended key.
inline constexpr std::size_t steps_max = 10;

inline constexpr std::int64_t usual_gap = 1'000;
inline constexpr std::int64_t gap_max = 100'000;
/// In the windows of all of a wallet's chains together.
inline constexpr std::int64_t scripts_max = 500'000;

}  // namespace dovetail::wallet
