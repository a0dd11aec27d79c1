//! Which libraries a prompt is about.

const MOST: usize = 3;
/// Of the project's own, for a prompt that names none.
const MOST_UNNAMED: usize = 2;
const MOST_NAME_BYTES: usize = 60;

/// Recognised without a manifest. Frameworks come first, as they say most about a project.
const WELL_KNOWN: &str = "next.js nuxt sveltekit astro nestjs react react-native vue angular svelte django fastapi \
    flask rails laravel symfony spring-boot axum actix-web tauri bevy flutter electron express.js fastify hono \
    pytorch tensorflow pandas numpy scikit-learn langchain prisma drizzle sqlalchemy pydantic celery tokio serde \
    sqlx tailwind redux zod trpc graphql vite webpack jest vitest pytest playwright cypress eslint typescript \
    node.js deno postgresql mysql sqlite mongodb redis kafka elasticsearch lancedb supabase firebase stripe \
    docker kubernetes terraform nginx ollama";
const SPELLINGS: [(&str, &str); 10] = [
    ("nextjs", "next.js"),
    ("nodejs", "node.js"),
    ("expressjs", "express.js"),
    ("reactjs", "react"),
    ("vue.js", "vue"),
    ("tailwindcss", "tailwind"),
    ("postgres", "postgresql"),
    ("k8s", "kubernetes"),
    ("torch", "pytorch"),
    ("sklearn", "scikit-learn"),
];
/// Packages whose names, in a prompt, are more likely plain words.
const PLAIN_WORDS: &str = "async base bytes cache color config cookie core debug error events file form hash http \
    ignore image json lock log next open path process python query quote request server test text time types url \
    util utils which";
/// Packages that are known under another name.
const PACKAGES: [(&str, &str); 6] = [
    ("next", "next.js"),
    ("express", "express.js"),
    ("@angular/core", "angular"),
    ("@nestjs/core", "nestjs"),
    ("laravel/framework", "laravel"),
    ("spring-boot-starter-web", "spring-boot"),
];

/// Those that the prompt names, then those that a model `suggested`; failing both, the project's main ones.
pub fn choose(prose: &str, suggested: &[String], dependencies: &[String]) -> Vec<String> {
    let prose = prose.to_lowercase();
    let words = prose.split(|c: char| !c.is_alphanumeric() && !"-_.@/".contains(c));
    let named = words.map(|word| word.trim_end_matches('.')).filter(|word| {
        is_in(WELL_KNOWN, usual_spelling(word))
            || (dependencies.iter().any(|name| name == word) && !is_in(PLAIN_WORDS, word))
    });
    let suggested = suggested.iter().map(|name| name.trim().to_lowercase());
    let mut chosen: Vec<String> = Vec::new();
    for name in named.map(str::to_owned).chain(suggested).filter(|name| is_name(name)) {
        let name = known_as(&name).to_owned();
        if chosen.len() < MOST && !chosen.contains(&name) {
            chosen.push(name);
        }
    }
    if chosen.is_empty() {
        let is_used = |known: &&str| dependencies.iter().any(|name| known_as(name) == *known);
        chosen.extend(WELL_KNOWN.split(' ').filter(is_used).take(MOST_UNNAMED).map(Into::into));
    }
    chosen
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A small model may answer with a sentence, a URL or code.
fn is_name(name: &str) -> bool {
    (2..=MOST_NAME_BYTES).contains(&name.len())
        && name.split(' ').count() <= 3
        && name.chars().all(|c| c.is_alphanumeric() || " -_.@/+#".contains(c))
}

fn usual_spelling(word: &str) -> &str {
    SPELLINGS.iter().find(|(other, _)| *other == word).map_or(word, |(_, usual)| usual)
}

fn known_as(package: &str) -> &str {
    let renamed = PACKAGES.iter().find(|(name, _)| *name == package);
    renamed.map_or(usual_spelling(package), |(_, known)| known)
}

#[test]
fn the_prompt_comes_first_then_the_model_then_the_manifests() {
    let dependencies = ["log", "zod", "next", "left-pad"].map(String::from);
    let suggested = ["React", "https://made.up", "Remix"].map(String::from);

    assert_eq!(
        choose("Log it with left-pad in Postgres.", &[], &dependencies),
        ["left-pad", "postgresql"]
    );
    assert_eq!(choose("Fix the ReactJS login", &suggested, &dependencies), ["react", "remix"]);
    assert_eq!(choose("What comes next?", &[], &dependencies), ["next.js", "zod"]);
    assert!(choose("What comes next?", &[], &[]).is_empty());
}
