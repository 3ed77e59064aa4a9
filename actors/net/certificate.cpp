#include "actors/net/certificate.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <spdlog/spdlog.h>

#include <fstream>

#include "messages/chain/text.hpp"
#include "messages/figures.hpp"

namespace dovetail::net {
namespace {

constexpr std::uintmax_t pem_bytes_max = 1'000'000;
/// Let's Encrypt's clients renew with 30 days left, so by this time renewing has failed.
constexpr std::chrono::seconds expiry_notice = std::chrono::days{14};

/// Throws `listen_error`.
std::string read_pem(const std::filesystem::path& path) {
  const auto unreadable = [&](const std::string& why) {
    return listen_error{fmt::format("cannot read {}: {}", path.string(), why)};
  };
  // This also fails for a pipe, on which the network's thread would wait.
  std::error_code failed;
  const std::uintmax_t size = std::filesystem::file_size(path, failed);
  if (failed) throw unreadable(failed.message());
  if (size > pem_bytes_max) throw unreadable(fmt::format("it is over {} bytes", pem_bytes_max));
  std::ifstream file{path, std::ios::binary};
  if (!file) throw unreadable(std::generic_category().message(errno));
  std::string text(size, '\0');
  file.read(text.data(), std::ssize(text));
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

std::int64_t seconds_of(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return ::timegm(&parts);
}

/// Empty if it is self-signed, or its issuer is in its file or is a root that this machine trusts.
std::string missing_issuer_of(SSL_CTX* tls) {
  X509* const own = SSL_CTX_get0_certificate(tls);
  if (X509_self_signed(own, 0) == 1) return {};
  STACK_OF(X509)* others = nullptr;
  SSL_CTX_get_extra_chain_certs(tls, &others);
  for (int at = 0; at < sk_X509_num(others); ++at) {
    if (X509_check_issued(sk_X509_value(others, at), own) == X509_V_OK) return {};
  }
  const std::unique_ptr<X509_STORE, void (*)(X509_STORE*)> roots{X509_STORE_new(), X509_STORE_free};
  const std::unique_ptr<X509_STORE_CTX, void (*)(X509_STORE_CTX*)> search{X509_STORE_CTX_new(),
                                                                          X509_STORE_CTX_free};
  X509_STORE_set_default_paths(roots.get());
  X509_STORE_CTX_init(search.get(), roots.get(), own, nullptr);
  X509* root = nullptr;
  const bool is_trusted = X509_STORE_CTX_get1_issuer(&root, search.get(), own) == 1;
  X509_free(root);
  std::array<char, 200> name{};
  return is_trusted ? "" : X509_NAME_oneline(X509_get_issuer_name(own), name.data(), name.size());
}

}  // namespace

std::vector<std::string> certificate_faults(const tls_files& files) {
  return certificate{files}.faults();
}

certificate::certificate(tls_files files) : files_{std::move(files)}, last_read_{read()} {
  load(last_read_);
}

std::vector<std::string> certificate::faults() const {
  const std::int64_t now = std::time(nullptr);
  std::vector<std::string> found;
  const auto add = [&](const std::string& fault) {
    found.push_back(
        fmt::format("the certificate in {} {}", files_.certificate_chain.string(), fault));
  };
  if (now < valid_from_)
    add(fmt::format("is not valid for another {}", time_in_words(valid_from_ - now)));
  if (now >= expiry_) {
    add(fmt::format("expired {} ago", time_in_words(now - expiry_)));
  } else if (expiry_ - now < expiry_notice.count()) {
    add(fmt::format("expires in {}", time_in_words(expiry_ - now)));
  }
  if (!missing_issuer_.empty()) {
    add(fmt::format(
        "is not followed by that of its issuer, {}; give the whole chain, as in fullchain.pem",
        printable(missing_issuer_)));
  }
  return found;
}

SSL_CTX* certificate::current() {
  if (pem_pair now = read(); now != last_read_) {
    last_read_ = std::move(now);
    try {
      load(last_read_);
      spdlog::info("now using the certificate in {}", files_.certificate_chain.string());
      next_warning_ = {};
    } catch (const listen_error& failure) {
      spdlog::warn("{}; the last good certificate stays in use", failure.what());
    }
  }
  if (const auto now = std::chrono::steady_clock::now(); now >= next_warning_) {
    next_warning_ = now + std::chrono::hours{1};
    for (const std::string& fault : faults()) spdlog::warn("{}", fault);
  }
  return context_.native_handle();
}

certificate::pem_pair certificate::read() const {
  try {
    return {read_pem(files_.certificate_chain), read_pem(files_.key), {}};
  } catch (const listen_error& failure) {
    return {.fault = failure.what()};
  }
}

void certificate::load(const pem_pair& pair) {
  using boost::asio::ssl::context;
  if (!pair.fault.empty()) throw listen_error{pair.fault};
  context tls{context::tls_server};
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  // OpenSSL would otherwise ask the terminal for an encrypted key's password.
  tls.set_password_callback([](std::size_t, auto) { return std::string{}; });
  boost::system::error_code failed;
  // With the key first, one that is not the certificate's is still read, and only the check fails.
  tls.use_private_key(boost::asio::buffer(pair.key), context::pem, failed);
  if (failed) {
    throw listen_error{
        fmt::format("cannot read an unencrypted PEM key from {}", files_.key.string())};
  }
  tls.use_certificate_chain(boost::asio::buffer(pair.chain), failed);
  if (failed) {
    throw listen_error{fmt::format("cannot read a PEM certificate from {}: {}",
                                   files_.certificate_chain.string(), failed.message())};
  }
  if (SSL_CTX_check_private_key(tls.native_handle()) != 1) {
    throw listen_error{fmt::format("the key in {} does not belong to the first certificate in {}",
                                   files_.key.string(), files_.certificate_chain.string())};
  }
  const X509* const own = SSL_CTX_get0_certificate(tls.native_handle());
  valid_from_ = seconds_of(X509_get0_notBefore(own));
  expiry_ = seconds_of(X509_get0_notAfter(own));
  missing_issuer_ = missing_issuer_of(tls.native_handle());
  context_ = std::move(tls);
}

}  // namespace dovetail::net
