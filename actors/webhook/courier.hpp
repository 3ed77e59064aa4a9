#pragma once

#include <chrono>
#include <string>

namespace dovetail::webhooks {

struct delivery_result {
  /// Why the event is not delivered; empty after a 2xx. It holds nothing secret.
  std::string problem;
  std::chrono::seconds retry_after{};
};

/// Takes events to one receiver. It alone knows the receiver's URL and secrets.
class courier {
public:
  virtual ~courier() = default;
  /// Signs the event, posts it and waits for the answer. It throws nothing.
  virtual delivery_result deliver(const std::string& id, const std::string& body) = 0;
  /// The clock that dates its events and signatures. Any thread may read it.
  virtual std::chrono::system_clock::time_point now() const = 0;
  /// From any thread: ends the delivery that is under way, and all later ones.
  virtual void interrupt() = 0;
};

}  // namespace dovetail::webhooks
