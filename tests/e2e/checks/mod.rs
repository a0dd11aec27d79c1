//! A check cannot be gamed, and work that did not land is held.

mod cases;
mod gaming;
mod held;
mod history;
mod scope;
mod uncommitted;
