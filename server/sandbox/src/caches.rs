//! The folders outside a project that build tools need to write to.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::policy::folder_in;

pub struct Cache {
    /// The variable that moves the cache, if there is one.
    pub variable: Option<&'static str>,
    /// Where the cache lies in the home folder otherwise.
    usual_place: Option<&'static str>,
    /// Whether the tool can do its work offline without what the cache holds.
    dispensable: bool,
}

const fn dispensable(variable: &'static str, usual_place: Option<&'static str>) -> Cache {
    Cache { variable: Some(variable), usual_place, dispensable: true }
}

const fn needed(variable: Option<&'static str>, usual_place: &'static str) -> Cache {
    Cache { variable, usual_place: Some(usual_place), dispensable: false }
}

/// macOS tools ignore `XDG_CACHE_HOME`, so there each of them is moved by its own variable.
const fn on_macos(place: &'static str) -> Option<&'static str> {
    if cfg!(target_os = "macos") { Some(place) } else { None }
}

pub const CACHES: &[Cache] = &[
    dispensable("XDG_CACHE_HOME", Some(".cache")),
    dispensable("npm_config_cache", Some(".npm")),
    dispensable("NPM_CONFIG_CACHE", None),
    dispensable("PIP_CACHE_DIR", on_macos("Library/Caches/pip")),
    dispensable("UV_CACHE_DIR", None),
    dispensable("GOCACHE", on_macos("Library/Caches/go-build")),
    dispensable("YARN_CACHE_FOLDER", on_macos("Library/Caches/Yarn")),
    dispensable("DENO_DIR", on_macos("Library/Caches/deno")),
    dispensable("CCACHE_DIR", on_macos("Library/Caches/ccache")),
    dispensable("BUN_INSTALL_CACHE_DIR", Some(".bun/install/cache")),
    // Gradle cannot start without locking its home, and cargo cannot build without writing its target folder.
    dispensable("GRADLE_USER_HOME", Some(".gradle")),
    dispensable("CARGO_TARGET_DIR", None),
    needed(Some("CARGO_HOME"), ".cargo"),
    needed(Some("GOPATH"), "go"),
    Cache { variable: Some("GOMODCACHE"), usual_place: None, dispensable: false },
    needed(Some("PNPM_HOME"), ".local/share/pnpm"),
    needed(Some("NUGET_PACKAGES"), ".nuget/packages"),
    needed(None, ".m2"),
    needed(None, ".yarn/berry"),
];

impl Cache {
    pub fn place(&self, environment: &[(OsString, OsString)]) -> Option<PathBuf> {
        let named = self.variable.and_then(|variable| folder_in(environment, variable));
        // GOPATH may be a list, of which Go writes to the first.
        let named = named.and_then(|list| std::env::split_paths(&list).next());
        named.or_else(|| Some(folder_in(environment, "HOME")?.join(self.usual_place?)))
    }

    /// Whether an empty folder that can be written serves better than the user's own, read-only.
    pub fn is_better_empty(&self, environment: &[(OsString, OsString)]) -> bool {
        let is_named =
            self.variable.is_some_and(|variable| folder_in(environment, variable).is_some());
        self.place(environment)
            .is_some_and(|place| self.dispensable || !is_named && !place.exists())
    }
}
