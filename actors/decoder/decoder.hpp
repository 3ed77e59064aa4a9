#pragma once

#include "actors/shell/logic.hpp"

namespace dovetail {

/// Checks blocks and extracts their index keys, so that the writer has only writing to do.
class decoder final : public actor_logic {
public:
  using accepts = msg::to_decoder;

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& /*started*/, turn& /*current*/) {}
  void handle(const msg::decode_blocks& batch, turn& current);

private:
  std::int64_t blocks_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t rejected_ = 0;
};

}  // namespace dovetail
