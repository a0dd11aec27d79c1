//! Prints results as Markdown tables, a row as soon as it is known.

use std::time::Duration;

#[derive(Default)]
pub struct Report {
    sections: usize,
}

impl Report {
    pub fn section(&mut self, title: &str) {
        let gap = if self.sections == 0 { "" } else { "\n" };
        self.sections += 1;
        println!("{gap}## {title}\n\n| Measure | ocmcp | Beside | Ratio |\n|---|---|---|---|");
    }

    pub fn compare(&mut self, name: &str, ours: Duration, floor_name: &str, floor: Duration) {
        let ratio = ours.div_duration_f64(floor);
        println!("| {name} | {ours:.1?} | {floor_name}: {floor:.1?} | {ratio:.2} |");
    }

    pub fn figure(&mut self, name: &str, value: String) {
        println!("| {name} | {value} | | |");
    }
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
