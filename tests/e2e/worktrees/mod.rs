//! A copy behaves like the project, and what lands is what was checked.
