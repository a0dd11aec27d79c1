//! Reads the MCP servers out of a host's config.

use serde_json::Value;

/// The MCP servers of a config file. One for 2.x has them under `servers`.
pub fn server_names(config: &Value) -> Vec<String> {
    let mcp = &config["mcp"];
    let servers = [mcp, &mcp["servers"]].into_iter().filter_map(Value::as_object).flatten();
    servers.filter(|(_, server)| server["type"].is_string()).map(|(name, _)| name.clone()).collect()
}
