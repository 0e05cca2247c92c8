//! The repository itself as a marketplace, and what the host's validator makes of the plugin.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tiny_http::{Header, Response};

use crate::common::{Project, assert_contains, run};
use crate::host::{Host, SOURCE, api, copy_plugin, isolated};
use crate::support::*;

/// Adds a git repository that holds the plugin as a marketplace, and installs from it.
fn install_from_git(host: &Host) {
    let origin = Project::empty();
    copy_plugin(&origin, &origin.root);
    fs::copy(
        Path::new(SOURCE).join("Cargo.toml"),
        origin.root.join("Cargo.toml"),
    )
    .unwrap();
    origin.commit("Release");
    api::serve_http(
        |request| upload_pack(&origin, request),
        |url| {
            let add = [
                "plugin",
                "marketplace",
                "add",
                &format!("{url}/gainsay.git"),
            ];
            host.exec("claude", &add).expect_code(0);
            host.exec("claude", &["plugin", "install", "gainsay@gainsay"])
                .expect_code(0);
        },
    );
}

/// git's smart HTTP, since the host takes no `file://` URL.
fn upload_pack(
    origin: &Project,
    request: &mut tiny_http::Request,
) -> Response<std::io::Cursor<Vec<u8>>> {
    let mut git = origin.command("git");
    git.args(["upload-pack", "--stateless-rpc", "."]);
    let (kind, mut body) = if request.url().contains("/info/refs") {
        git.arg("--advertise-refs");
        (
            "advertisement",
            b"001e# service=git-upload-pack\n0000".to_vec(),
        )
    } else {
        ("result", Vec::new())
    };
    let mut wanted = Vec::new();
    request.as_reader().read_to_end(&mut wanted).unwrap();
    let output = assert_cmd::Command::from_std(git)
        .write_stdin(wanted)
        .output();
    body.extend(output.unwrap().stdout);
    let kind = format!("application/x-git-upload-pack-{kind}");
    Response::from_data(body).with_header(Header::from_bytes("content-type", kind).unwrap())
}

#[test]
fn from_git_it_names_the_command_to_run_and_works_once_that_is_done() {
    isolated(|| {
        let project = Project::empty();
        let host = bare_host(&project);
        install_from_git(&host);
        let root = installations(&host)[0]["installPath"].clone();

        let (ticked, session) = tick_goes_through(&project, host);
        assert!(ticked);
        let told = announcement(&session).unwrap();
        assert_contains(&told, "evidence gate is off");
        assert_contains(&told, "cargo install");
        assert_contains(&told, &format!("--path '{}'", root.as_str().unwrap()));

        // Cargo's folder is not on this PATH, as for a host started from a desktop.
        copy_binaries(&project, &project.home.join(".cargo/bin"));
        let (seen, session) = version_seen_by_bash(Host::without_plugin(&project));
        assert_eq!(seen, format!("gainsay {VERSION}"));
        assert_eq!(announcement(&session), None);
        assert!(!tick_goes_through(&project, Host::without_plugin(&project)).0);
    });
}

#[test]
fn install_takes_over_from_the_git_marketplace() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::without_plugin(&project);
        install_from_git(&host);
        host.exec("gainsay", &["doctor"]).expect_code(0);

        let ran = host.exec("gainsay", &["install"]).expect_code(0);
        assert_contains(&ran.stdout, "It replaces the one from http://127.0.0.1");
        let [plugin] = &installations(&host)[..] else {
            panic!("expected one installation")
        };
        assert_eq!(plugin["readFromFolder"], json!(plugin_folder(&project)));
        host.exec("gainsay", &["doctor"]).expect_code(0);
    });
}

#[test]
fn the_plugin_validates_strictly_as_published_and_as_installed() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::installed(&project);
        for root in [Path::new(SOURCE), &plugin_folder(&project)] {
            let mut validate = host.command("claude");
            validate.args(["plugin", "validate", "--strict"]);
            run(validate.arg(root.join(".claude-plugin/plugin.json")), "").expect_code(0);
        }
    });
}

/// agentm reads `capabilities` from the marketplace entry and nowhere else. The host does not know
/// that field, and warns of it.
#[test]
fn the_marketplace_offers_adversarial_review_and_draws_no_other_warning() {
    isolated(|| {
        let project = Project::empty();
        let manifest = format!("{SOURCE}/.claude-plugin/marketplace.json");
        let marketplace: Value = serde_json::from_slice(&fs::read(&manifest).unwrap()).unwrap();
        assert_eq!(
            marketplace["plugins"][0]["capabilities"],
            json!(["adversarial-review"])
        );

        let host = Host::without_plugin(&project);
        let ran = host.exec("claude", &["plugin", "validate", "--json", &manifest]);
        let report = ran.expect_code(0).json();
        for warning in report["manifest"]["warnings"].as_array().unwrap() {
            assert_eq!(warning["path"], "plugins[0].capabilities", "{warning}");
        }
    });
}
