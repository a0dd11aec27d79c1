//! What the sandbox refuses, how a report says so, and the settings that allow it.

use super::scene::*;
use crate::support::*;

fn checked(mcp: &Mcp, project: &Project, check: &str) -> (Value, Script) {
    let script = Script::new([
        Step::write("a.txt", check),
        Step::say("Done."),
        Step::write("healed", check),
        Step::say("Healed."),
    ]);
    (delegate(mcp, &script, project, json!({ "verifyCmd": check })), script)
}

on_both_dialects! {
    fn a_refusal_names_its_setting_and_costs_no_heal_round(dialect: Dialect) {
        for mechanism in MECHANISMS {
            let (scene, project) = (Scene::new(dialect, mechanism), Project::new());
            let mcp = scene.launch.spawn();
            for (check, setting) in [
                ("touch ~/made", "OCMCP_SANDBOX_WRITABLE"),
                ("cat ~/.aws/credentials", "OCMCP_SANDBOX_READABLE"),
                // These are curl's words. A test looks up no real host.
                ("echo 'curl: (6) Could not resolve host: example.com'; exit 6", "network"),
            ] {
                let (report, script) = checked(&mcp, &project, check);
                assert_eq!((&report["code"], script.requests().len()), (&json!("SANDBOX_REFUSED"), 2), "{mechanism}: {report:#}");
                assert_contains(&report["actionRequired"], setting);
            }

            let stuck = doing([Step::shell("touch ~/made")]);
            assert_contains(&delegate(&mcp, &stuck, &project, json!({}))["warnings"], "OCMCP_SANDBOX_WRITABLE");

            let ordinary = "test -e healed && exit
                echo 'ConnectionRefusedError: [Errno 111] Connection refused'
                echo 'curl: (7) Failed to connect to localhost port 80: Could not connect to server'
                echo \"PermissionError: [Errno 13] Permission denied: '$PWD/out.txt'\"
                echo 'FAIL login: permission denied'
                cat ~/.kube/config; exit 1";
            let (report, _) = checked(&mcp, &project, ordinary);
            assert_eq!((&report["status"], &report["healAttemptsUsed"]), (&json!("VERIFIED_PASS"), &json!(1)), "{mechanism}: {report:#}");
        }
    }

    fn the_users_settings_open_what_they_name_and_no_more(dialect: Dialect) {
        for mechanism in MECHANISMS {
            let (scene, project) = (Scene::new(dialect, mechanism), Project::new());
            let home = scene.home.path().to_owned();
            scene.home.write("out/.keep", "");
            let scene = scene
                .with_env("OCMCP_SANDBOX_ENV", "SHOP_API_KEY")
                .with_env("OCMCP_SANDBOX_READABLE", home.join(".aws"))
                .with_env("OCMCP_SANDBOX_WRITABLE", home.join("out"));
            let script = doing([Step::shell("env; cat ~/.aws/* ~/.ssh/*; touch ~/out/worker ~/.aws/worker ~/worker a.txt")]);
            let check = "test -n \"$SHOP_API_KEY\" && grep -q aws ~/.aws/credentials && touch ~/out/check";

            let report = delegate(&scene.launch.spawn(), &script, &project, json!({ "verifyCmd": check }));

            assert_outcome(&report, "VERIFIED_PASS", &["a.txt"]);
            let sent = received(&script);
            assert!(sent.contains("canary-shop") && sent.contains("canary-.aws"), "{mechanism}");
            assert_no_secret(sent.replace("canary-shop", "").replace("canary-.aws", ""));
            assert_eq!(["out/worker", "out/check", ".aws/worker", "worker"].map(|file| home.join(file).exists()), [true, true, false, false]);
        }
    }
}

#[test]
fn doctor_names_the_confinement_and_its_limits() {
    for (sandbox, status, detail) in [
        ("auto", "ok", "namespaces"),
        ("landlock", "ok", "ports are shared with the machine"),
        ("seatbelt", "warning", "this system does not have seatbelt"),
        ("off", "warning", "off"),
    ] {
        let report = Scene::new(Dialect::V2, sandbox).launch.run(&["doctor", "--json"]).json();
        let check = record(&report["checks"], "name", "Sandbox");
        assert_eq!(check["status"], status, "{check}");
        assert_contains(&check["detail"], detail);
    }
}

#[test]
fn where_nothing_can_confine_it_a_worker_has_no_shell() {
    let (scene, project) = (Scene::new(Dialect::V2, "seatbelt"), Project::new());
    let script = doing([Step::shell("touch ~/made"), Step::write("a.txt", "a")]);

    let report = delegate(&scene.launch.spawn(), &script, &project, json!({}));

    assert!(project.exists("a.txt") && !scene.home.path().join("made").exists());
    assert_eq!(report["sandbox"], "none, which lacks a shell; a confined check");
}
