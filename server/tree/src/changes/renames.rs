//! Matches deleted files with added ones.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::change::Side;
use super::lines::{is_text, split};
use crate::objects::Objects;

/// Past these, only files with equal content are matched; the rest stay a deletion and an addition.
const MAX_COMPARISONS: usize = 10_000;
const MAX_COMPARED_BYTES: u64 = 1 << 20;

/// Returns every file once: in a pair when it was renamed, and otherwise alone.
pub(super) fn pair(
    deleted: Vec<Side>,
    added: Vec<Side>,
    objects: &Objects,
) -> Vec<(Option<Side>, Option<Side>)> {
    let mut deleted: Vec<_> = deleted.into_iter().map(Some).collect();
    let mut added: Vec<_> = added.into_iter().map(Some).collect();
    let mut pairs = Vec::new();

    let mut by_content: HashMap<_, Vec<usize>> = HashMap::new();
    for (at, old) in remaining(&deleted).rev().filter(|(_, old)| old.version.size > 0) {
        by_content.entry((old.version.id, old.version.is_link())).or_default().push(at);
    }
    for new in &mut added {
        let twin = new
            .as_ref()
            .and_then(|new| by_content.get_mut(&(new.version.id, new.version.is_link()))?.pop());
        if let Some(at) = twin {
            pairs.push((deleted[at].take(), new.take()));
        }
    }

    if (1..=MAX_COMPARISONS)
        .contains(&remaining(&deleted).count().saturating_mul(remaining(&added).count()))
    {
        let summarise = |sides| -> Vec<_> {
            remaining(sides)
                .filter_map(|(at, side)| Some((at, Lines::of(side, objects)?)))
                .collect()
        };
        let (olds, news) = (summarise(&deleted), summarise(&added));
        let mut candidates: Vec<_> = (olds.iter())
            .flat_map(|(from, old)| {
                news.iter().map(move |(to, new)| (old.percent_shared(new), *from, *to))
            })
            .filter(|(percent, ..)| *percent >= 50)
            .collect();
        candidates.sort_by_key(|(percent, ..)| std::cmp::Reverse(*percent));
        for (_, from, to) in candidates {
            if deleted[from].is_some() && added[to].is_some() {
                pairs.push((deleted[from].take(), added[to].take()));
            }
        }
    }

    pairs.extend(deleted.into_iter().flatten().map(|old| (Some(old), None)));
    pairs.extend(added.into_iter().flatten().map(|new| (None, Some(new))));
    pairs
}

fn remaining(sides: &[Option<Side>]) -> impl DoubleEndedIterator<Item = (usize, &Side)> {
    sides.iter().enumerate().filter_map(|(at, side)| Some((at, side.as_ref()?)))
}

/// How many bytes each distinct line takes up in a file.
struct Lines {
    bytes_by_hash: HashMap<u64, usize>,
    size: usize,
}

impl Lines {
    fn of(side: &Side, objects: &Objects) -> Option<Self> {
        let is_candidate =
            !side.version.is_link() && (1..=MAX_COMPARED_BYTES).contains(&side.version.size);
        let content = is_candidate
            .then(|| objects.get(&side.version).ok().flatten())?
            .filter(|content| is_text(content))?;
        let mut bytes_by_hash = HashMap::new();
        for line in split(&content) {
            *bytes_by_hash
                .entry(BuildHasherDefault::<DefaultHasher>::new().hash_one(line))
                .or_default() += line.len();
        }
        Some(Self { bytes_by_hash, size: content.len() })
    }

    fn percent_shared(&self, other: &Self) -> usize {
        let shared = self
            .bytes_by_hash
            .iter()
            .filter_map(|(line, bytes)| Some(bytes.min(other.bytes_by_hash.get(line)?)));
        shared.sum::<usize>() * 100 / self.size.max(other.size)
    }
}
