use std::time::Duration;

use ocmcp_memory::{Error, IndexProgress, Memory, Phase, Project, Search, Within};

use crate::{World, learn, places, search};

async fn index(memory: &Memory, project: &Project) -> IndexProgress {
    let progress = memory
        .index(project)
        .await
        .unwrap()
        .wait(Phase::Completed, Duration::from_secs(300))
        .await
        .unwrap();
    assert_eq!(progress.phase, Phase::Completed);
    progress
}

#[tokio::test]
async fn code_is_found_by_meaning_and_an_identifier_finds_its_definition() {
    let world = World::new();
    let (memory, app) = (world.memory(), world.project("app").await);
    world.write("app/src/auth.py", "\u{feff}\r\ndef check_password(user, given):\r\n    return bcrypt.verify(given, user.hash)\r\n");
    world.write("app/src/calls.py", "check_password(a, b)\n".repeat(5));
    world
        .write("app/src/image.rs", "fn shrink(picture: Image) -> Image { picture.resize(64, 64) }");
    let note = learn(&memory, &app, "check_password is slow").await;
    let progress = index(&memory, &app).await;
    assert_eq!(
        (progress.files, progress.chunks_embedded, progress.keyword_only),
        (3, progress.chunks, None)
    );

    let found = search(&memory, &app, "check_password").await;
    assert_eq!((&*places(&found)[0], &*found.hits[0].category), ("src/auth.py:2-3", "code"));
    assert!(found.hits[0].text.starts_with("def") && !found.hits[0].text.contains('\r'));
    assert_eq!(
        places(&search(&memory, &app, "make a thumbnail of a photo").await)[0],
        "src/image.rs:1-1"
    );
    let notes = Search { within: Within::Notes, ..Search::new("check_password") };
    assert_eq!(places(&memory.search(&app, notes).await.unwrap()), [note]);
    let map = Search { category: Some("architecture".into()), ..Search::new("auth.py") };
    assert_eq!(memory.search(&app, map).await.unwrap().hits[0].text, "auth.py, calls.py, image.rs");
}

#[tokio::test]
async fn ignored_binary_and_secret_files_are_left_out() {
    let world = World::new();
    let (memory, app) = (world.memory_without_model(), world.project("app").await);
    world.write("app/.gitignore", "build/\r\n!.env\r\n");
    for path in [
        "build/out.js",
        ".env",
        "config/.env.local",
        "tls/server.KEY",
        "credentials",
        "node_modules/a/index.js",
        "kept.txt",
    ] {
        world.write(&format!("app/{path}"), "marmalade");
    }
    world.write("app/blob.bin", "marmalade\0");
    world.write("app/account.json", format!("marmalade -----BEGIN {} KEY-----", "PRIVATE"));
    world.write(
        "app/wide.txt",
        "\u{feff}marmalade".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let progress = index(&memory, &app).await;
    assert_eq!((progress.files_skipped, progress.keyword_only.is_some()), (2, true));
    let mut found = places(&search(&memory, &app, "marmalade").await);
    found.sort();
    assert_eq!(found, ["kept.txt:1-1", "wide.txt:1-1"]);
}

#[tokio::test]
async fn only_changes_are_read_again_and_no_hit_is_stale() {
    let world = World::new();
    let (memory, app) = (world.memory_without_model(), world.project("app").await);
    for name in ["kept", "rewritten", "deleted"] {
        world.write(&format!("app/{name}.txt"), "marmalade");
    }
    assert!(memory.code_stats(&app).await.unwrap().is_none());
    assert_eq!(index(&memory, &app).await.files_changed, 3);
    assert_eq!(index(&world.memory_without_model(), &app).await.files_changed, 0);

    world.write("app/rewritten.txt", "chocolate");
    std::fs::remove_file(world.path("app/deleted.txt")).unwrap();
    assert_eq!(memory.code_stats(&app).await.unwrap().unwrap().stale_files, 2);
    assert_eq!(places(&search(&memory, &app, "marmalade").await), ["kept.txt:1-1"]);
    assert!(search(&memory, &app, "deleted").await.hits.is_empty());
    // Nothing asks for a new index: searching is enough.
    let refreshed = async {
        while places(&search(&memory, &app, "chocolate").await) != ["rewritten.txt:1-1"] {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(300), refreshed).await.unwrap();
}

#[tokio::test]
async fn indexing_that_is_cut_short_by_closing_continues_at_the_next_use() {
    let world = World::new();
    let (memory, app) = (world.memory(), world.project("app").await);
    world.write("app/notes.txt", "marmalade");
    let mut run = memory.index(&app).await.unwrap();
    memory.close().await;
    assert!(matches!(run.wait(Phase::Completed, Duration::ZERO).await, Err(Error::Closing)));
    assert_eq!(index(&world.memory(), &app).await.chunks_embedded, 2);
}
