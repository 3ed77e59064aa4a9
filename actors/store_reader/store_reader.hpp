#pragma once

#include "actors/shell/logic.hpp"
#include "storage/core/sync_reader.hpp"

namespace dovetail {

/// Answers the scanners' and the chain tracker's questions without troubling the writer.
class store_reader final : public actor_logic {
public:
  using accepts = msg::to_store_reader;

  explicit store_reader(std::unique_ptr<storage::sync_reader> store) : store_{std::move(store)} {}

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& /*started*/, turn& /*current*/) {}
  void handle(const msg::find_missing& question, turn& current);
  void handle(const msg::load_chain& question, turn& current);

private:
  std::unique_ptr<storage::sync_reader> store_;
  std::int64_t heights_checked_ = 0;
  std::int64_t headers_loaded_ = 0;
};

}  // namespace dovetail
