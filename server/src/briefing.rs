//! The notes that a delegated task is told about. A build without memory has none.

use std::path::Path;

use crate::{app::App, task::Briefing};

impl App {
    /// The notes of the project in `folder` that bear on `task`. A fault of memory gives none.
    #[cfg(feature = "memory")]
    pub async fn briefing(&self, folder: &Path, task: &str) -> Briefing {
        let briefing = async { self.memory()?.briefing(folder, task).await };
        briefing.await.unwrap_or_else(|error| {
            tracing::warn!("a task goes without notes: {error}");
            Briefing::default()
        })
    }

    #[cfg(not(feature = "memory"))]
    pub async fn briefing(&self, _folder: &Path, _task: &str) -> Briefing {
        Briefing::default()
    }
}

#[cfg(all(test, feature = "memory"))]
mod tests {
    use std::{fs, sync::Arc};

    use ocmcp_memory::{EmbedderStatus, NewNote};
    use tempfile::TempDir;

    use super::*;
    use crate::settings::{Settings, Sources};

    /// An app with no model, and a folder that is its project.
    fn app_and_folder() -> (Arc<App>, TempDir) {
        let folder = TempDir::new().unwrap();
        let path = |name| folder.path().join(name).display().to_string();
        fs::write(path("config.toml"), "").unwrap();
        let flags = [
            ("config", path("config.toml")),
            ("data_dir", path("data")),
            ("memory_path", path("data/notes")),
            ("model_dir", path("no-model")),
            ("embedder", "builtin".into()),
        ];
        let sources = Sources::gather(flags.into()).unwrap();
        (App::new(&sources, Settings::read(&sources).unwrap()).unwrap(), folder)
    }

    #[tokio::test]
    async fn without_notes_nothing_is_created_or_loaded() {
        let (app, folder) = app_and_folder();
        let store = &app.memory().unwrap().store;

        assert_eq!(app.briefing(folder.path(), "Fix the test").await, Briefing::default());
        assert!(!folder.path().join("data").exists());

        assert_eq!(store.notes(None).await.unwrap(), []);
        assert_eq!(app.briefing(folder.path(), "Fix the test").await, Briefing::default());
        assert_eq!(store.embedder_status(), EmbedderStatus::NotLoaded);
    }

    #[tokio::test]
    async fn a_note_on_one_part_of_a_task_is_given_and_others_are_not() {
        let (app, folder) = app_and_folder();
        let store = &app.memory().unwrap().store;
        let project = store.project(folder.path()).await.unwrap();
        let learn = async |text| store.learn(&project, NewNote::new(text)).await.unwrap().id;
        let related = learn("Round invoice totals with Money<Cents>.").await;
        learn("Deploys happen on Tuesdays.").await;

        let task = "Rename the helper module and update its callers.\n\nRound the invoice totals.";
        let briefing = app.briefing(folder.path(), task).await;

        assert_eq!(briefing.note_ids, [related]);
        assert!(briefing.text.contains("Money&lt;Cents&gt;"), "{}", briefing.text);
        app.shut_down().await;
    }

    #[tokio::test]
    async fn a_damaged_store_gives_no_notes() {
        let (app, folder) = app_and_folder();
        fs::create_dir_all(folder.path().join("data/notes/notes.lance/data")).unwrap();

        assert_eq!(app.briefing(folder.path(), "Fix the test").await, Briefing::default());
    }
}
