//! Prints results as Markdown tables, a row as soon as it is known.

use std::time::Duration;

/// What ocmcp is timed beside.
pub type Floor<'a> = (&'a str, Duration);

pub fn section(title: &str) {
    println!("\n## {title}\n");
    println!("| Measure | Beside | stdio | HTTP | Command line |\n|---|---|--:|--:|--:|");
}

/// `ours` fills the columns in order, each with its ratio to the floor.
pub fn compare(name: &str, (floor_name, floor): Floor, ours: &[Duration]) {
    let cell = |time: &Duration| format!(" {time:.1?} ({:.2}) |", time.div_duration_f64(floor));
    let cells: String = ours.iter().map(cell).collect();
    println!("| {name} | {floor_name}: {floor:.1?} |{cells}");
}

pub fn figure(name: &str, value: impl std::fmt::Display) {
    println!("| {name} | | {value} |");
}
