//! Holds the invariants of `docs/architecture.md` by reading the source. It builds none of it.

mod circles;
mod confined;
mod crates;
mod layers;
mod names;
mod source;
mod tokens;
mod workspace;
