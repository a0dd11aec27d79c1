//! The one cache: bounded by size, with a lifetime per entry, and one load at a time per key.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::error::Result;

#[derive(Clone)]
struct Entry {
    value: Arc<Value>,
    lifetime: Duration,
}

struct OwnLifetime;

impl moka::Expiry<String, Entry> for OwnLifetime {
    fn expire_after_create(&self, _: &String, entry: &Entry, _: Instant) -> Option<Duration> {
        Some(entry.lifetime)
    }
}

pub struct Cache(moka::future::Cache<String, Entry>);

impl Cache {
    /// Past about `max_bytes`, the least recently used entries go.
    pub fn new(max_bytes: u64) -> Self {
        let cache = moka::future::Cache::builder()
            .max_capacity(max_bytes)
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .weigher(|key: &String, entry: &Entry| {
                (key.len() + weight(&entry.value)).try_into().unwrap_or(u32::MAX)
            })
            .expire_after(OwnLifetime);
        Self(cache.build())
    }

    /// Callers that ask while a load is under way share its result. A failure is not kept.
    pub async fn get_or_load(
        &self,
        key: String,
        lifetime: Duration,
        load: impl Future<Output = Result<Arc<Value>>>,
    ) -> Result<Arc<Value>> {
        let load = async { Ok(Entry { value: load.await?, lifetime }) };
        self.0.try_get_with(key, load).await.map(|entry| entry.value).map_err(Arc::unwrap_or_clone)
    }

    pub async fn get(&self, key: &str) -> Option<Arc<Value>> {
        self.0.get(key).await.map(|entry| entry.value)
    }

    pub async fn insert(&self, key: String, lifetime: Duration, value: Value) {
        self.0.insert(key, Entry { value: value.into(), lifetime }).await;
    }

    pub async fn remove(&self, key: &str) {
        self.0.invalidate(key).await;
    }
}

fn weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| key.len() + weight(field)).sum()
            }
            _ => 0,
        }
}
