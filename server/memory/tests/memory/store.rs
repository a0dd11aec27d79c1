use std::{
    collections::{BTreeMap, HashMap},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use ocmcp_memory::{Error, Memory, NewNote, Settings};

use crate::{World, learn, places, search, texts};

/// Set when a test runs itself again as a writer.
const WRITER_WORLD: &str = "OCMCP_TEST_WRITER_WORLD";

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    entries
        .filter_map(|entry| Some((entry.path().to_owned(), std::fs::read(entry.path()).ok()?)))
        .collect()
}

fn garble(folder: &Path, change: impl Fn(&[u8]) -> &[u8]) {
    contents(folder).iter().for_each(|(path, old)| std::fs::write(path, change(old)).unwrap());
}

async fn create_table(
    folder: &Path,
    name: &str,
    columns: &[(&str, &[&str])],
    metadata: HashMap<String, String>,
) {
    let columns = columns
        .iter()
        .map(|(name, values)| (name, Arc::new(StringArray::from(values.to_vec())) as ArrayRef));
    let mut batch = RecordBatch::try_from_iter(columns).unwrap();
    *batch.schema_metadata_mut() = metadata;
    let database = lancedb::connect(folder.to_str().unwrap()).execute().await.unwrap();
    database.create_table(name, batch).execute().await.unwrap();
}

#[tokio::test]
async fn racing_writers_that_are_killed_lose_no_acknowledged_note() {
    if let Some(world) = std::env::var_os(WRITER_WORLD).map(PathBuf::from) {
        let memory = Memory::new(Settings {
            model_folder: Some(world.join("no-model")),
            ..Settings::new(world.join("data"))
        });
        let app = memory.project(&world.join("app")).await.unwrap();
        for number in 0..1000 {
            println!(
                "\nlearned {}",
                learn(&memory, &app, &format!("note {number} of {}", std::process::id())).await
            );
        }
        return;
    }
    let world = World::new();
    let app = world.project("app").await;
    let writers = [(); 2].map(|()| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["racing_writers", "--nocapture"])
            .env(WRITER_WORLD, world.path(""))
            .stdout(Stdio::piped());
        let mut writer = command.spawn().unwrap();
        std::thread::spawn(move || {
            let mut lines =
                BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
            let ids =
                lines.by_ref().filter_map(|line| Some(line.strip_prefix("learned ")?.to_owned()));
            let ids: Vec<String> = ids.take(55).collect();
            writer.kill().unwrap();
            writer.wait().unwrap();
            ids
        })
    });
    let acknowledged: Vec<String> =
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect();
    let stored = world.memory_without_model().notes(Some(&app)).await.unwrap();
    assert_eq!(acknowledged.len(), 110);
    assert!(acknowledged.iter().all(|id| stored.iter().any(|note| note.id == *id)));

    let database =
        lancedb::connect(world.path("data/notes").to_str().unwrap()).execute().await.unwrap();
    let table = database.open_table("notes").execute().await.unwrap();
    assert!(
        table.as_native().unwrap().count_fragments().await.unwrap() < 110,
        "the table was never compacted"
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 6)]
async fn writers_that_all_find_no_store_lose_no_note() {
    for round in 0..40 {
        let world = World::new();
        let app = world.project("app").await;
        let writers = (0..6).map(|number| {
            let (memory, app) = (world.memory_without_model(), app.clone());
            tokio::spawn(async move {
                tokio::time::sleep(std::time::Duration::from_micros(number * round * 50)).await;
                learn(&memory, &app, &format!("note {number}")).await
            })
        });
        futures::future::try_join_all(writers).await.unwrap();
        assert_eq!(texts(&world.memory_without_model(), &app).await.len(), 6);
    }
}

#[tokio::test]
async fn open_handles_see_each_others_writes() {
    let world = World::new();
    let (one, other, app) =
        (world.memory_without_model(), world.memory_without_model(), world.project("app").await);
    let (first, second) =
        tokio::join!(learn(&one, &app, "marmalade"), learn(&other, &app, "marmalade"));
    assert_eq!((places(&search(&one, &app, "marmalade").await), &first), (vec![second], &first));
    learn(&other, &app, "chocolate").await;
    other.forget(None, &first).await.unwrap();
    assert_eq!(texts(&one, &app).await, ["chocolate"]);
}

#[tokio::test]
async fn a_damaged_or_newer_store_is_reported_and_left_alone() {
    for damage in ["garbled manifests", "cut manifests", "no manifests", "garbled rows", "newer"] {
        let world = World::new();
        let (app, store) = (world.project("app").await, world.path("data/notes"));
        learn(&world.memory_without_model(), &app, "marmalade").await;
        let garble = |part| garble(&store.join(part), |_| b"junk");
        match damage {
            "garbled manifests" => garble("notes.lance/_versions"),
            "cut manifests" => {
                self::garble(&store.join("notes.lance/_versions"), |old| &old[..old.len() / 3])
            }
            "garbled rows" => garble("notes.lance/data"),
            "no manifests" => std::fs::remove_dir_all(store.join("notes.lance/_versions")).unwrap(),
            _ => {
                std::fs::remove_dir_all(&store).unwrap();
                create_table(
                    &store,
                    "notes",
                    &[("other", &["x"])],
                    [("ocmcp.format".into(), "2".into())].into(),
                )
                .await;
            }
        }
        let before = contents(&store);
        let error =
            world.memory_without_model().learn(&app, NewNote::new("chocolate")).await.unwrap_err();
        match damage {
            "newer" => assert!(matches!(error, Error::NewerStore { format: 2, .. }), "{error}"),
            _ => assert!(
                matches!(error, Error::Store { .. }) && !error.to_string().contains(".rs:"),
                "{error}"
            ),
        }
        assert!(contents(&store) == before, "{damage}");
    }
}

#[tokio::test]
async fn damaged_vectors_leave_keyword_search_and_can_be_deleted() {
    let world = World::new();
    let (app, vectors) = (world.project("app").await, world.path("data/notes/notes_vectors.lance"));
    learn(&world.memory(), &app, "marmalade").await;
    garble(&vectors.join("data"), |_| b"junk");

    let found = search(&world.memory(), &app, "marmalade").await;

    assert_eq!(found.hits.len(), 1);
    assert!(found.keyword_only.unwrap().contains("notes_vectors.lance: "));
    std::fs::remove_dir_all(vectors).unwrap();
    let memory = world.memory();
    memory.embed_notes().await.unwrap();
    assert_eq!(search(&memory, &app, "orange jam").await.hits.len(), 1);
}

#[tokio::test]
async fn a_store_of_open_code_as_mcp_is_imported_once_and_left_intact() {
    let world = World::new();
    let (app, other) = (world.project("app").await, world.project("other").await);
    for (place, rows) in [("old", ["tabs", "obsolete"]), ("app/.data/vectors", ["own", "own"])] {
        let columns = [
            ("text", &rows[..]),
            ("category", &["style"; 2]),
            ("timestamp", &["2026-01-31T12:00:00.000Z"; 2]),
        ];
        create_table(&world.path(place), "memories", &columns, HashMap::new()).await;
    }
    let before = contents(&world.path("old/memories.lance"));
    let settings = Settings {
        store: Some(world.path("old").display().to_string()),
        ..world.settings_without_model()
    };
    let memory = Memory::new(settings.clone());
    assert_eq!(texts(&memory, &app).await, ["obsolete", "own", "tabs"]);
    let obsolete = places(&search(&memory, &other, "obsolete").await).remove(0);
    assert_eq!(memory.forget(Some(&other), &obsolete).await.unwrap().category, "style");
    assert_eq!(texts(&Memory::new(settings), &other).await, ["tabs"]);
    assert!(contents(&world.path("old/memories.lance")) == before);
}
