//! Reads a makefile or a justfile far enough to tell which commands a target runs.

/// In the order in which make looks for them.
pub(super) const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
pub(super) const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];

pub(super) fn included(makefile: &str) -> impl Iterator<Item = &str> {
    let lists =
        makefile.lines().filter_map(|line| line.trim_start_matches('-').strip_prefix("include "));
    lists.flat_map(str::split_whitespace)
}

/// The commands of these targets and of all that they need. Without targets, of the first.
pub(super) fn recipes(makefile: &str, targets: &[&str]) -> String {
    let (makefile, mut targets) = (expanded(makefile), targets.to_vec());
    if targets.is_empty() {
        targets.extend(makefile.lines().find_map(rule).map(|(name, _)| name.trim()));
    }
    let (mut commands, mut done) = (String::new(), 0);
    while let Some(target) = targets.get(done).copied() {
        let mut is_inside = false;
        for line in makefile.lines() {
            if let Some((names, rest)) = rule(line) {
                is_inside = names.split_whitespace().any(|name| name == target);
                if is_inside {
                    let (needs, command) = rest.split_once(';').unwrap_or((rest, ""));
                    let needs = needs.split_whitespace().filter(|need| !targets.contains(need));
                    targets.extend(Vec::from_iter(needs));
                    commands += &format!("{command}\n");
                }
            } else if is_inside && line.starts_with([' ', '\t']) {
                commands += &format!("{}\n", line.trim_start_matches(['\t', ' ', '@', '-', '+']));
            }
        }
        done += 1;
    }
    commands.replace("$$", "$")
}

fn rule(line: &str) -> Option<(&str, &str)> {
    line.split_once(':').filter(|(name, rest)| {
        !name.starts_with([' ', '\t', '.', '#']) && !name.contains('=') && !rest.starts_with('=')
    })
}

/// With the values of its plain variables in place.
fn expanded(makefile: &str) -> String {
    /// Variables that are made of each other can double the text at every step.
    const MOST_BYTES_ADDED: usize = 1 << 20;
    let assignments = makefile.lines().filter_map(|line| line.split_once('='));
    let mut text = makefile.replace("$(MAKE)", "make");
    for (name, value) in assignments.rev().filter(|(name, _)| !name.starts_with('\t')) {
        let name = name.trim_end_matches([':', '?']).trim();
        for form in [format!("$({name})"), format!("${{{name}}}")] {
            let added = text.matches(&form).count() * value.len();
            if added > 0 && text.len() + added <= makefile.len() + MOST_BYTES_ADDED {
                text = text.replace(&form, value.trim());
            }
        }
    }
    text
}
