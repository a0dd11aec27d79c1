//! Prints results as Markdown tables, a row as soon as it is known.

use std::time::Duration;

/// What ocmcp is timed beside.
pub type Floor<'a> = (&'a str, Duration);

pub fn section(title: &str) {
    section_with(title, &["Measure", "Compared with", "stdio", "HTTP", "Command line"]);
}

pub fn section_with(title: &str, columns: &[&str]) {
    println!("\n## {title}\n");
    println!("| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

/// `ours` fills the columns in order, each with its ratio to the floor.
pub fn compare(name: &str, floor: Floor, ours: &[Duration]) {
    compare_in(0, name, floor, ours);
}

/// Like [`compare`], but leaves the first `skipped` ways empty.
pub fn compare_in(skipped: usize, name: &str, (floor_name, floor): Floor, ours: &[Duration]) {
    let cell = |time: &Duration| format!(" {time:.1?} ({:.2}) |", time.div_duration_f64(floor));
    let cells: String = ours.iter().map(cell).collect();
    println!("| {name} | {floor_name}: {floor:.1?} |{}{cells}", " |".repeat(skipped));
}

pub fn figure(name: &str, value: impl std::fmt::Display) {
    println!("| {name} | | {value} |");
}
