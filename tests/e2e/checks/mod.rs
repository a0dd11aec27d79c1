//! A check cannot be gamed, and work that did not land is held.
