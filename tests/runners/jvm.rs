//! Maven and Gradle, with the plugins and the JUnit of Debian's Maven repository.

use std::path::Path;

use crate::common::Project;
use crate::support::{Versions, claim, expect, gainsay, in_both_versions};

in_both_versions!(maven);

const REPOSITORY: &str = "/usr/share/maven-repo";
const CALC: &str = "core/src/main/java/demo/Calc.java";
const OLD: &str = "app/src/test/java/demo/CalcTest.java";
const METHOD: &str = "import static org.junit.Assert.assertEquals;\n@Test\npublic void turns() { assertEquals(-1, Calc.neg(1)); }";

/// Two modules. The change breaks `core`, and the tests are in `app`.
fn modules(build: &[(&str, &str)]) -> Project {
    let calc =
        "package demo;\npublic class Calc {\n  public static int neg(int a) { return -a; }\n}\n";
    let old = "package demo;\nimport org.junit.Test;\npublic class CalcTest {\n  @Test public void red() { throw new Error(); }\n}\n";
    let project = Project::with(&[&[(CALC, calc), (OLD, old)], build].concat());
    project.write(CALC, calc.replace("-a", "a"));
    project
}

fn plugin(name: &str) -> String {
    let folder = Path::new(REPOSITORY)
        .join("org/apache/maven/plugins")
        .join(name);
    let mut versions = folder.read_dir().expect("run scripts/install-toolchains");
    let version = versions.next().unwrap().unwrap().file_name();
    format!(
        "<plugin><artifactId>{name}</artifactId><version>{}</version></plugin>",
        version.display()
    )
}

fn pom(name: &str, body: &str) -> String {
    let own = "<groupId>demo</groupId><version>1</version>";
    let parent = match name {
        "all" => own.to_owned(),
        _ => format!("<parent>{own}<artifactId>all</artifactId></parent>"),
    };
    format!(
        "<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>{name}</artifactId>{body}</project>"
    )
}

fn maven(versions: Versions) {
    let plugins =
        ["resources", "compiler", "surefire"].map(|name| plugin(&format!("maven-{name}-plugin")));
    let all = format!(
        "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>\
         <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>\
         <build><plugins>{}</plugins></build>",
        plugins.concat()
    );
    let app = "<dependencies>\
        <dependency><groupId>demo</groupId><artifactId>core</artifactId><version>1</version></dependency>\
        <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>\
        </dependencies>";
    let project = modules(&[
        ("pom.xml", &pom("all", &all)),
        ("core/pom.xml", &pom("core", "")),
        ("app/pom.xml", &pom("app", app)),
    ]);
    let whole_class = "import org.junit.Test;\npublic class CalcTest {\n  @Test public void a() { Calc.nope(); }\n}";
    let claims = [
        claim("introduced", OLD, METHOD).showing("expected:<-1> but was:<1>"),
        claim("inconclusive", OLD, whole_class).showing("nope"),
    ];
    expect(gainsay(&project, versions), "maven", CALC, &claims);
}

/// Gradle takes long to start, so one version gets one claim.
#[test]
fn gradle_runs_a_method_in_a_subproject() {
    let build = format!(
        "subprojects {{ apply plugin: 'java'; repositories {{ maven {{ url = uri('{REPOSITORY}') }} }} }}\n\
         project(':app') {{ dependencies {{ implementation project(':core'); testImplementation 'junit:junit:4.x' }} }}\n"
    );
    let project = modules(&[
        ("settings.gradle", "include 'core', 'app'\n"),
        ("build.gradle", &build),
    ]);
    project.user_settings(
        "[prove]\ntimeout = 300\nbudget = 1800\nenv._JAVA_OPTIONS = '-XX:TieredStopAtLevel=1'",
    );
    let claims = [claim("introduced", OLD, METHOD).showing("expected:<-1> but was:<1>")];
    expect(
        gainsay(&project, Versions::Current),
        "gradle",
        CALC,
        &claims,
    );
}
