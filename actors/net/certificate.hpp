#pragma once

#include <boost/asio/ssl/context.hpp>

#include "actors/net/listener.hpp"

namespace dovetail::net {

/// A listener's TLS settings, kept equal to its files.
///
/// The files are read for each handshake, which costs far less than the handshake does. Comparing
/// what they hold, rather than their dates, covers every way of replacing them.
class certificate {
public:
  /// Throws `listen_error`.
  explicit certificate(tls_files files);

  /// Of the last pair that was good. A connection's `SSL` keeps its own reference to it. It logs
  /// any faults once an hour.
  SSL_CTX* current();
  /// What would make clients refuse it, now or soon.
  std::vector<std::string> faults() const;
  /// In seconds since 1970. Any thread may ask.
  std::int64_t expiry() const { return expiry_; }

private:
  struct pem_pair {
    std::string chain;
    std::string key;
    /// Why they could not be read, if so.
    std::string fault;

    bool operator==(const pem_pair&) const = default;
  };

  pem_pair read() const;
  void load(const pem_pair& pair);

  tls_files files_;
  pem_pair last_read_;
  boost::asio::ssl::context context_{boost::asio::ssl::context::tls_server};
  std::atomic<std::int64_t> expiry_ = 0;
  std::chrono::steady_clock::time_point next_warning_;
  std::int64_t valid_from_ = 0;
  /// The name of the certificate that clients need and the file lacks, if there is one.
  std::string missing_issuer_;
};

}  // namespace dovetail::net
