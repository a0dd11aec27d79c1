//! A copy behaves like the project, and what lands is what was checked.

mod scene;

mod crashes;
mod invariant;
mod languages;
mod meanwhile;
mod plain;
mod pool;
mod unwalked;
