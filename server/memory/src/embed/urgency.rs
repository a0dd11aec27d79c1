//! Whether someone waits for an embedding.

#[derive(Clone, Copy)]
pub enum Urgency {
    /// A caller is waiting.
    Now,
    Background,
}
