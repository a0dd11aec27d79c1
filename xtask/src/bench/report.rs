use std::time::Duration;
#[derive(Default)]
pub struct Report;
impl Report {
    pub fn section(&mut self, title: &str) {
        println!("\n### {title}\n");
    }
    pub fn compare(&mut self, name: &str, ours: Duration, floor_name: &str, floor: Duration) {
        println!(
            "| {name} | {ours:.2?} | {floor_name}: {floor:.2?} | {:.2} |",
            ours.as_secs_f64() / floor.as_secs_f64()
        );
    }
    pub fn figure(&mut self, name: &str, value: String) {
        println!("| {name} | {value} | | |");
    }
}
pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
