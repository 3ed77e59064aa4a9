#pragma once

#include <array>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/list.hpp>
#include <chrono>
#include <mutex>
#include <string>

namespace dovetail::net {

/// Why a client was not served. The names are the labels of a metric.
// clang-format off
BOOST_DEFINE_ENUM_CLASS(shut_out, server_connections, address_connections, address_rate,
                        address_share, bytes, origin, tls_on_plain_port, plain_on_tls_port,
                        tls_handshake, certificate, missing_proxy_header, unwanted_proxy_header)
// clang-format on

inline constexpr std::size_t shut_out_causes =
    boost::mp11::mp_size<boost::describe::describe_enumerators<shut_out>>::value;
using shut_out_counts = std::array<std::uint64_t, shut_out_causes>;

/// Tells the operator of clients that were not served, since they may be in no state to complain.
/// Any thread may call it.
class shut_outs {
public:
  /// Each cause is logged at most this often.
  static constexpr std::chrono::minutes log_interval{1};

  /// `what` is a sentence that names the client, and the cure if there is one.
  void note(shut_out cause, const std::string& what);
  shut_out_counts counts() const;

private:
  mutable std::mutex mutex_;
  shut_out_counts counts_{};
  shut_out_counts logged_{};
  std::array<std::chrono::steady_clock::time_point, shut_out_causes> quiet_until_{};
};

/// Follows any news of a limit by address.
inline constexpr const char* address_cure =
    "if that address is a proxy, a container's bridge or Tor, see [clients] and proxy_protocol";

}  // namespace dovetail::net
