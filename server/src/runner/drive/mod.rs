//! Takes one task through its course.

mod checking;
mod concluding;
mod driver;
mod preparing;
mod prompting;
mod steps;

pub use steps::drive;
