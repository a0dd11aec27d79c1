use ocmcp_memory::{
    EmbedderStatus, Error, Imported, Memory, NewNote, Scope, Search, Settings, limits,
};

use crate::{World, git, learn, places, search, texts};

const DATABASE: &str = "Orders are persisted in PostgreSQL 15, through sqlx.";
const DEPLOYS: &str = "We deploy on Tuesdays, after the staging smoke tests pass.";

#[tokio::test]
async fn notes_are_found_by_meaning_and_unrelated_ones_stay_out() {
    let world = World::new();
    let (memory, app) = (world.memory(), world.project("app").await);
    let database = learn(&memory, &app, DATABASE).await;
    let deploys = NewNote { category: Some("process".into()), ..NewNote::new(DEPLOYS) };
    let deploys = memory.learn(&app, deploys).await.unwrap().id;
    let related = async |query| {
        memory.search(&app, Search { related_only: true, ..Search::new(query) }).await.unwrap()
    };

    assert_eq!(places(&search(&memory, &app, "which database do we use?").await)[0], database);
    let answered = related("when do we deploy?").await;
    assert_eq!((places(&answered), answered.keyword_only), (vec![deploys.clone()], None));
    assert!(answered.confidence >= 0.7, "{}", answered.confidence);
    assert!(related("how do React hooks handle cleanup?").await.hits.is_empty());
    assert!(search(&memory, &app, "how do React hooks handle cleanup?").await.confidence < 0.2);
    let filtered = Search { category: Some("Process".into()), ..Search::new("orders deploy") };
    assert_eq!(places(&memory.search(&app, filtered).await.unwrap()), [deploys]);
}

#[tokio::test]
async fn a_repeat_is_kept_once_and_a_close_note_can_be_replaced_and_forgotten() {
    let world = World::new();
    let (memory, app) = (world.memory(), world.project("app").await);
    let old = memory
        .learn(&app, NewNote { category: Some("stack".into()), ..NewNote::new(DATABASE) })
        .await
        .unwrap()
        .id;
    let repeat = memory
        .learn(&app, NewNote::new(format!(" {}\r\n", DATABASE.replace(' ', "  "))))
        .await
        .unwrap();
    assert_eq!((repeat.duplicate, &repeat.id), (true, &old));

    let newer = DATABASE.replace("15", "17");
    let close = memory.learn(&app, NewNote::new(&newer)).await.unwrap();
    assert_eq!(close.close.iter().map(|note| &note.id).collect::<Vec<_>>(), [&old]);
    memory.forget(Some(&app), &close.id).await.unwrap();
    let new = memory
        .learn(&app, NewNote { replaces: Some(old.clone()), ..NewNote::new(&newer) })
        .await
        .unwrap();
    assert_eq!((new.category.as_str(), new.replaced), ("stack", Some(old.clone())));
    for category in ["stack", "moved"] {
        let itself = NewNote {
            replaces: Some(new.id.clone()),
            category: Some(category.into()),
            ..NewNote::new(&newer)
        };
        memory.learn(&app, itself).await.unwrap();
        let stored = world.memory_without_model().notes(None).await.unwrap();
        assert_eq!(
            stored.iter().map(|note| (&*note.text, &*note.category)).collect::<Vec<_>>(),
            [(&*newer, category)]
        );
    }

    assert!(matches!(memory.forget(Some(&app), &old).await, Err(Error::NoSuchNote(_))));
    assert_eq!(memory.forget(Some(&app), &new.id).await.unwrap().text, newer);
    assert!(search(&memory, &app, "PostgreSQL").await.hits.is_empty());
    assert!(texts(&world.memory_without_model(), &app).await.is_empty());
}

#[tokio::test]
async fn a_question_about_a_long_note_gets_one_short_passage() {
    let world = World::new();
    let (memory, app) = (world.memory(), world.project("app").await);
    let filler = "The team reviews each change before it is merged, and keeps its branches short. "
        .repeat(50);
    learn(&memory, &app, &format!("{filler}Session tokens expire after 45 minutes. {filler}"))
        .await;
    let found = search(&memory, &app, "how long does a login session last?").await;
    assert_eq!(found.hits.len(), 1);
    assert!(found.hits[0].text.contains("45 minutes") && found.hits[0].text.len() < 500);
}

#[tokio::test]
async fn without_the_model_keywords_work_and_vectors_come_later() {
    let world = World::new();
    let (memory, app) = (world.memory_without_model(), world.project("app").await);
    assert_eq!(memory.embedder_status(), EmbedderStatus::NotLoaded);
    assert!(!world.path("data").exists());
    let learned = memory.learn(&app, NewNote::new(DATABASE)).await.unwrap();
    assert!(learned.keyword_only.unwrap().contains("no-model"));
    let found = search(&memory, &app, "persisting an order").await;
    assert_eq!((places(&found), found.keyword_only.is_some()), (vec![learned.id.clone()], true));
    assert!(search(&memory, &app, "database").await.hits.is_empty());

    world.memory().embed_notes().await.unwrap();
    let found = search(&world.memory(), &app, "database").await;
    assert_eq!((places(&found), found.pending_vectors), (vec![learned.id], 0));
}

#[tokio::test]
async fn projects_share_global_notes_and_clones_share_all() {
    let world = World::new();
    let store = Some(world.path("elsewhere").display().to_string());
    let memory = Memory::new(Settings { store, ..world.settings_without_model() });
    let (app, other) = (world.project("app").await, world.project("other").await);
    let early = learn(&memory, &app, "early").await;
    memory
        .learn(&app, NewNote { scope: Some(Scope::Global), ..NewNote::new("tabs") })
        .await
        .unwrap();
    for (name, remote) in
        [("app", "git@example.com:team/app.git"), ("clone", "https://example.com/team/app")]
    {
        git(world.project(name).await.root(), &["init"]);
        git(&world.path(name), &["remote", "add", "origin", remote]);
    }
    learn(&memory, &world.project("app/src").await, "shared").await;

    assert_eq!(texts(&memory, &world.project("app").await).await, ["early", "shared", "tabs"]);
    assert_eq!(texts(&memory, &world.project("clone").await).await, ["shared", "tabs"]);
    assert_eq!(texts(&memory, &other).await, ["tabs"]);
    assert!(search(&memory, &other, "early shared").await.hits.is_empty());
    assert!(memory.forget(Some(&other), &early).await.is_err());
    let stats = memory.note_stats().await.unwrap();
    assert_eq!((stats.by_category["general"], stats.by_project.len()), (3, 3));
}

#[tokio::test]
async fn an_export_imports_elsewhere_and_a_bad_one_changes_nothing() {
    let (here, there) = (World::new(), World::new());
    let (memory, app) = (here.memory_without_model(), here.project("app").await);
    learn(&memory, &app, &"A long note.\n\n".repeat(100)).await;
    memory
        .learn(&app, NewNote { scope: Some(Scope::Global), ..NewNote::new("tabs") })
        .await
        .unwrap();
    let export = memory.export(Some(&app)).await.unwrap();

    let (other, copy) = (there.memory_without_model(), there.project("copy").await);
    assert!(matches!(
        other.import(&copy, format!("{export}{{}}")).await,
        Err(Error::Import { line: 4, .. })
    ));
    let newer = export.replace(r#""version":1"#, r#""version":2"#);
    assert!(matches!(other.import(&copy, newer).await, Err(Error::Import { line: 1, .. })));
    let saved_on_windows = format!("\u{feff}{}", export.replace('\n', "\r\n"));
    assert_eq!(
        other.import(&copy, saved_on_windows).await.unwrap(),
        Imported { added: 2, duplicates: 0 }
    );
    assert_eq!(other.export(Some(&copy)).await.unwrap(), export);
    let everything = memory.export(None).await.unwrap();
    assert_eq!(
        other.import(&copy, everything).await.unwrap(),
        Imported { added: 1, duplicates: 1 }
    );
    assert_eq!(other.notes(Some(&app)).await.unwrap(), memory.notes(Some(&app)).await.unwrap());
}

#[tokio::test]
async fn empty_and_huge_input_is_refused() {
    let world = World::new();
    let (memory, app) = (world.memory_without_model(), world.project("app").await);
    assert!(matches!(memory.learn(&app, NewNote::new(" \n")).await, Err(Error::Empty("note"))));
    let huge = "x".repeat(limits::TEXT_BYTES + 1);
    assert!(matches!(memory.learn(&app, NewNote::new(&huge)).await, Err(Error::TooLarge { .. })));
    assert!(matches!(memory.search(&app, Search::new(huge)).await, Err(Error::TooLarge { .. })));
    assert!(matches!(memory.project(&world.path("missing")).await, Err(Error::Path { .. })));
}
