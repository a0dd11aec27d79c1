//! The hashes behind ids and keys. They are stored, so changing one changes the format.

use sha2::{Digest, Sha256};

pub fn key(parts: &[&str]) -> i64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let digest = hasher.finalize();
    i64::from_le_bytes(std::array::from_fn(|at| digest[at])) & i64::MAX
}

/// Twelve hexadecimal digits.
pub fn id(parts: &[&str]) -> String {
    format!("{:012x}", key(parts) >> 15)
}
