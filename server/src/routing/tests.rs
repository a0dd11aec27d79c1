//! What routing decides before it connects. No test here reaches a host.

use std::{fs, path::Path, sync::Arc};

use tempfile::TempDir;

use super::{Client, DEFAULT, Routing};
use crate::{
    error::{Code, Result},
    opencode::Host,
    settings::{Settings, Sources},
};

const TUNNEL: &str = "http://127.0.0.1:1/";
const CONFIG: &str = r#"
hosts.tunnel = { url = "http://127.0.0.1:1/", remote = true }
workspaces.far = { directory = "/srv/far", host = "tunnel" }
"#;

/// A folder that is the default workspace, with `app` and `lib` in it.
struct Scene {
    root: String,
    _folder: TempDir,
}

impl Scene {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        ["app", "lib"].iter().for_each(|name| fs::create_dir(root.join(name)).unwrap());
        Self { root: root.display().to_string(), _folder: folder }
    }

    fn path(&self, name: &str) -> String {
        Path::new(&self.root).join(name).display().to_string()
    }

    fn routing_with(&self, config: &str, change: impl FnOnce(&mut Settings)) -> Result<Routing> {
        fs::write(self.path("config.toml"), config).unwrap();
        let sources = Sources::gather([("config", self.path("config.toml"))].into())?;
        let mut settings = Settings {
            default_directory: Some(self.root.clone()),
            base_url: None,
            auto_serve: None,
            ..Settings::read(&sources)?
        };
        change(&mut settings);
        Routing::new(&settings, &sources.file)
    }

    fn routing(&self) -> Routing {
        self.routing_with(CONFIG, |_| {}).unwrap()
    }
}

/// The host's key and the directory, or the error's code.
fn place(
    routing: &Routing,
    client: &Client,
    directory: Option<&str>,
) -> Result<(String, String), Code> {
    let found = routing.place(client, directory).map_err(|error| error.code);
    found.map(|(host, directory)| (host.key().into(), directory))
}

fn default_host(url: Option<&str>, auto_serve: Option<bool>) -> Arc<Host> {
    let routing = Scene::new().routing_with("", |settings| {
        settings.base_url = url.map(Into::into);
        settings.auto_serve = auto_serve;
        (settings.opencode_hostname, settings.opencode_port) = ("127.0.0.1".into(), Some(2));
    });
    routing.unwrap().hosts.named(DEFAULT).unwrap()
}

#[test]
fn a_directory_is_a_workspace_or_a_path_on_the_host_of_the_clients_workspace() {
    let scene = Scene::new();
    let (routing, here, far) =
        (scene.routing(), Client::default(), Client::new(Some("far".into()), true));
    let own = |directory: String| Ok(("own".to_owned(), directory));
    let tunnel = |directory: &str| Ok((TUNNEL.to_owned(), directory.to_owned()));

    for (client, directory, expected) in [
        (&here, None, own(scene.root.clone())),
        (&here, Some("app"), own(scene.path("app"))),
        (&here, Some("not/yet"), own(scene.path("not/yet"))),
        (&here, Some("C:\\work"), own("C:\\work".into())),
        (&here, Some("far"), tunnel("/srv/far")),
        (&here, Some("/srv/far"), tunnel("/srv/far")),
        (&here, Some("fra"), Err(Code::WorkspaceNotRegistered)),
        (&far, None, tunnel("/srv/far")),
        (&far, Some("~/other"), tunnel("~/other")),
        (&far, Some("app"), Err(Code::WorkspaceNotRegistered)),
        (&far, Some(DEFAULT), own(scene.root.clone())),
    ] {
        assert_eq!(place(&routing, client, directory), expected, "{directory:?}");
    }
}

#[tokio::test]
async fn a_registered_name_wins_over_a_folder_of_that_name() {
    let scene = Scene::new();
    let (routing, client) = (scene.routing(), Client::default());
    assert_eq!(routing.folder(&client, Some("app")).unwrap(), Path::new(&scene.path("app")));

    routing.register("app", None, &scene.path("lib")).await.unwrap();

    assert_eq!(place(&routing, &client, Some("app")).unwrap().1, scene.path("lib"));
    assert_eq!(routing.folder(&client, Some("app")).unwrap(), Path::new(&scene.path("lib")));
}

#[tokio::test]
async fn a_name_is_registered_once_for_a_folder_that_exists() {
    let scene = Scene::new();
    let routing = scene.routing();

    for (name, host, folder, expected) in [
        ("shop", None, "app", Ok(scene.path("app"))),
        ("shop", None, "lib/../app", Ok(scene.path("app"))),
        ("shop", None, "lib", Err(Code::Conflict)),
        ("gone", None, "missing", Err(Code::CwdNotExists)),
        ("file", None, "config.toml", Err(Code::CwdNotExists)),
        ("a/b", None, "app", Err(Code::InvalidArgument)),
        ("lost", Some("tunel"), "app", Err(Code::InvalidArgument)),
    ] {
        let registered = routing.register(name, host, &scene.path(folder)).await;
        let outcome = registered.map(|workspace| workspace.directory).map_err(|error| error.code);
        assert_eq!(outcome, expected, "{name} at {folder}");
    }
    let names = Vec::from_iter(routing.workspaces().into_iter().map(|workspace| workspace.name));
    assert_eq!(names, [DEFAULT, "far", "shop"]);
}

#[test]
fn the_setting_for_the_default_directory_wins_over_the_config_file() {
    let scene = Scene::new();
    let config = format!("workspaces.default.directory = {:?}", scene.path("app"));
    let directories = |setting: Option<String>| {
        let routing = scene.routing_with(&config, |settings| settings.default_directory = setting);
        Vec::from_iter(routing.unwrap().workspaces().into_iter().map(|known| known.directory))
    };

    assert_eq!(directories(None), [scene.path("app")]);
    assert_eq!(directories(Some(scene.path("lib"))), [scene.path("lib")]);
}

#[test]
fn only_a_client_with_a_session_can_switch_and_it_switches_alone() {
    let routing = Scene::new().routing();
    let (switching, other) = (Client::new(None, true), Client::new(Some(String::new()), false));

    switching.check_can_switch().unwrap();
    switching.switch_to(&routing.workspace("far").unwrap());

    assert_eq!([switching.default_workspace(), other.default_workspace()], ["far", DEFAULT]);
    assert_eq!(other.check_can_switch().unwrap_err().code, Code::UnsupportedCapability);
}

#[test]
fn the_default_host_is_started_only_on_this_machine_and_where_that_is_wanted() {
    let far = "https://far.invalid/";
    // The URL, `auto_serve`; then the host's key, and the port on which we may start it.
    for (url, auto_serve, key, port) in [
        (None, None, "own", Some(2)),
        (None, Some(false), "http://127.0.0.1:2/", None),
        (Some(TUNNEL), None, TUNNEL, None),
        (Some(TUNNEL), Some(true), TUNNEL, Some(1)),
        (Some(far), Some(true), far, None),
    ] {
        let host = default_host(url, auto_serve);

        let started_on = host.launch.as_ref().and_then(|launch| launch.port);
        assert_eq!((host.key(), started_on, host.remote), (key, port, url == Some(far)));
    }
}

#[test]
fn a_declared_host_does_not_get_the_default_hosts_password() {
    let routing =
        Scene::new().routing_with(CONFIG, |settings| settings.password = Some("ours".into()));

    let host = routing.unwrap().hosts.with_key(TUNNEL).unwrap();

    assert_eq!(host.attach.as_ref().unwrap().password, None);
    assert!(host.launch.is_none());
}

#[test]
fn a_wrong_host_or_backend_is_named_at_the_start() {
    let scene = Scene::new();
    let unknown_host =
        scene.routing_with("workspaces.a = { directory = '/a', host = 'box' }", |_| {});
    let unknown_backend = scene.routing_with("", |settings| settings.backend = "v3".into());

    assert!(unknown_host.err().unwrap().message.contains("no host `box`"));
    assert!(unknown_backend.err().unwrap().message.contains("`v3`, not auto, v1 or v2"));
}
