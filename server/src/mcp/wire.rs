//! Builds rmcp's types from JSON.

use serde_json::Value;

/// rmcp's types cannot be written as literals, so we write them in their wire form.
pub fn from_wire<T: serde::de::DeserializeOwned>(wire: Value) -> T {
    serde_json::from_value(wire).expect("written to the protocol's schema")
}
