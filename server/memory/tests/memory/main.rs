//! Memory through its public interface, on real stores and with the real model.

mod code;
mod download;
mod notes;
mod store;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use ocmcp_memory::{Found, Memory, NewNote, Project, Search, Settings};
use tempfile::TempDir;

/// A data folder and room for projects.
struct World(TempDir);

impl World {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    fn settings_without_model(&self) -> Settings {
        Settings { model_folder: Some(self.path("no-model")), ..Settings::new(self.path("data")) }
    }

    fn memory_without_model(&self) -> Memory {
        Memory::new(self.settings_without_model())
    }

    fn memory(&self) -> Memory {
        Memory::new(Settings {
            model_folder: Some(ocmcp_tests::prerequisites::embedding_model()),
            ..Settings::new(self.path("data"))
        })
    }

    async fn project(&self, name: &str) -> Project {
        std::fs::create_dir_all(self.path(name)).unwrap();
        self.memory_without_model().project(&self.path(name)).await.unwrap()
    }
}

async fn learn(memory: &Memory, project: &Project, text: &str) -> String {
    memory.learn(project, NewNote::new(text)).await.unwrap().id
}

async fn search(memory: &Memory, project: &Project, query: &str) -> Found {
    memory.search(project, Search::new(query)).await.unwrap()
}

fn places(found: &Found) -> Vec<String> {
    found.hits.iter().map(|hit| hit.place.to_string()).collect()
}

async fn texts(memory: &Memory, project: &Project) -> Vec<String> {
    let mut texts: Vec<_> =
        memory.notes(Some(project)).await.unwrap().into_iter().map(|note| note.text).collect();
    texts.sort();
    texts
}

fn git(folder: &Path, arguments: &[&str]) {
    assert!(
        Command::new("git")
            .args(arguments)
            .current_dir(folder)
            .output()
            .expect("these tests need git")
            .status
            .success()
    );
}
