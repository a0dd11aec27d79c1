//! Turns the full paths in links and in installed packages from one tree to the other.

use std::path::Path;

use memchr::memmem;

use crate::platform::os_name;
use crate::rel_path::RelPath;

/// Whether installers write the full path of the project into such a file.
pub(super) fn may_name_its_tree(path: &RelPath) -> bool {
    let name = path.name();
    matches!(path.parent().name(), b"bin" | b"Scripts" | b".bin")
        || matches!(name, b"pyvenv.cfg" | b"direct_url.json")
        || (name.starts_with(b"__editable__") && !name.ends_with(b".pyc"))
        || name.ends_with(b".pth")
        || name.ends_with(b".egg-link")
}

/// `text` with `to` for each whole mention of `from`; `None` if it has none or is not text.
pub(super) fn turn_text(text: &[u8], from: &Path, to: &Path) -> Option<Vec<u8>> {
    let [from, to] = [from, to].map(|path| path.as_os_str().as_encoded_bytes());
    let is_in_name = |byte: Option<&u8>| {
        byte.is_some_and(|it| it.is_ascii_alphanumeric() || b"._-".contains(it) || *it > 127)
    };
    let (mut turned, mut next) = (Vec::new(), 0);
    for start in memmem::find_iter(text, from) {
        if !is_in_name(text[..start].last()) && !is_in_name(text.get(start + from.len())) {
            turned.extend([&text[next..start], to].concat());
            next = start + from.len();
        }
    }
    (next > 0 && !text.contains(&0)).then(|| [&turned, &text[next..]].concat())
}

/// A relative target for the link at `path`, if its own leads into `top` by a full path. A write through it would reach
/// the user's files; a relative one stays in the copy, wherever that is seen.
pub(super) fn turn_link(target: &[u8], path: &RelPath, top: &Path) -> Option<Vec<u8>> {
    let name = os_name(target);
    let target = Some(Path::new(&name)).filter(|target| target.is_absolute())?;
    let inside = RelPath::between(top, target).filter(|_| !target.iter().any(|name| name == ".."));
    let inside =
        inside.or_else(|| RelPath::between(top, &crate::guard::resolve_existing_part(target)))?;
    let way = inside.seen_from(&path.parent());
    Some(if way.is_root() { b".".to_vec() } else { way.bytes().to_vec() })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_in_text_are_turned() {
        let turn = |text: &[u8]| turn_text(text, "/a/p".as_ref(), "/copy".as_ref());
        assert_eq!(
            turn(b"#!/a/p/bin\n'/a/p' /a/p2 /x/a/p").unwrap(),
            b"#!/copy/bin\n'/copy' /a/p2 /x/a/p"
        );
        assert_eq!((turn(b"/a/p\0"), turn(b"/a/p.old")), (None, None));
    }
}
