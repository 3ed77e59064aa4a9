#pragma once

#include <functional>
#include <memory>

#include "actors/webhook/courier.hpp"
#include "config/settings.hpp"

namespace dovetail::webhooks {

using courier_maker = std::function<std::shared_ptr<courier>(const config::webhook_settings&)>;

/// Reads the secrets of all the webhooks, and checks their other files and their nodes, so that a
/// mistake shows at the start. Throws `config::error`.
courier_maker prepare_couriers(const config::settings& settings);

}  // namespace dovetail::webhooks
