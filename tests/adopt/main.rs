//! `litmus init`, and the workflows and the action, whose commands run here as a CI service would run them.

mod closed;
#[path = "../common/mod.rs"]
pub mod common;

use std::path::Path;
use std::process::{Command, Output};

use common::Scratch;
use serde_json::Value;

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// A job's shell command with its variables, with this litmus first on the path.
fn job(scratch: &Scratch, script: &Value, variables: &Value) -> Command {
    let mut command = scratch.command("sh");
    let directory = Path::new(common::LITMUS).parent().unwrap().display();
    command.env("PATH", format!("{directory}:{}", std::env::var("PATH").unwrap()));
    command.env("GITHUB_STEP_SUMMARY", scratch.path().join("job-summary.md"));
    for (name, value) in variables.as_object().unwrap() {
        command.env(name, value.as_str().unwrap());
    }
    command.args(["-ec", script.as_str().unwrap()]);
    command
}

fn github_job(scratch: &Scratch, name: &str) -> Command {
    let jobs = &yaml(&scratch.read(".github/workflows/litmus.yml"))["jobs"];
    let script = jobs[name]["steps"].as_array().unwrap().iter().find_map(|step| step.get("run")).unwrap();
    let mut command = job(scratch, script, &jobs[name]["env"]);
    command.env("GITHUB_ACTIONS", "true");
    command
}

/// The action's one step, with `${{ inputs.NAME }}` filled in.
fn action(scratch: &Scratch, inputs: &[(&str, &str)]) -> Command {
    let action = yaml(&std::fs::read_to_string(common::repository("ci/action.yml")).unwrap());
    let mut step = action["runs"]["steps"][0].clone();
    for value in step["env"].as_object_mut().unwrap().values_mut() {
        let name = value.as_str().unwrap().strip_prefix("${{ inputs.").unwrap().strip_suffix(" }}").unwrap();
        let default = action["inputs"].get(name).unwrap()["default"].as_str().unwrap_or("");
        *value = inputs.iter().find(|input| input.0 == name).map_or(default, |input| input.1).into();
    }
    let mut command = job(scratch, &step["run"], &step["env"]);
    command.env("GITHUB_ACTION_PATH", common::repository("ci"));
    command
}

#[track_caller]
fn exits(command: &mut Command, code: i32) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    assert_eq!(status.code(), Some(code), "{text}");
    text
}

fn results(scratch: &Scratch) -> Vec<Value> {
    let saved: Value = serde_json::from_str(&scratch.read("litmus-results/results.json")).unwrap();
    saved["results"].as_array().unwrap().clone()
}

fn project(options: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&format!("init {options}")).exits(0);
    scratch
}

#[test]
fn a_new_project_passes_and_breaks_as_its_comment_says() {
    let scratch = project("");
    exits(&mut github_job(&scratch, "models"), 0);
    let all = results(&scratch);
    assert!(all.iter().all(|result| result["backend"] == "my-atomics" && result["verdict"] == "ok"));
    let arches = |test: &str| all.iter().filter(|result| result["test"] == test).count();
    assert_eq!([arches("publish"), arches("message-passing")], [4, 4]);

    scratch.write(
        "litmus/backend.yaml",
        scratch.read("litmus/backend.yaml").replace("v, release", "v, relaxed"),
    );
    let log = exits(github_job(&scratch, "models").env("LITMUS_TESTS", "litmus/tests"), 1);
    assert!(log.contains("::error file=litmus/tests/publish.yaml"), "{log}");
    assert!(scratch.read("job-summary.md").contains("publish"));
    assert!(scratch.read("litmus-results/junit.xml").contains("<failure"));
}

#[test]
fn a_job_with_a_baseline_fails_only_on_a_new_failure() {
    let scratch = project("");
    let backend = scratch.read("litmus/backend.yaml");
    let gate = |baseline: &str, code| {
        exits(&mut action(&scratch, &[("tests", "litmus/tests"), ("baseline", baseline)]), code)
    };
    let keep = |name: &str| scratch.write(name, scratch.read("litmus-results/results.json"));
    gate("", 0);
    keep("passing.json");
    scratch.write("litmus/backend.yaml", backend.replace("v, release", "v, relaxed"));
    assert!(gate("passing.json", 1).contains("broken (new)"));
    keep("failing.json");
    gate("failing.json", 0);
    assert!(gate("./litmus-results/results.json", 2).contains("keep the baseline in another place"));
    assert!(!results(&scratch).is_empty());
    gate("absent.json", 2);
}

#[test]
fn each_file_names_a_schema_that_knows_its_keys() {
    let scratch = project("--ci none");
    for file in ["litmus.yaml", "litmus/backend.yaml", "litmus/tests/publish.yaml"] {
        let text = scratch.read(file);
        let named = text.lines().next().unwrap().strip_prefix("# yaml-language-server: $schema=").unwrap();
        let schema = scratch.read(Path::new(file).with_file_name(named).to_str().unwrap());
        let schema: Value = serde_json::from_str(&schema).unwrap();
        for key in yaml(&text).as_object().unwrap().keys() {
            assert!(schema["properties"].get(key).is_some(), "{file}: {key}");
        }
    }
    assert!(!scratch.path().join(".github").exists());
}

#[test]
fn init_loses_nothing() {
    let scratch = Scratch::new();
    scratch.write("it's here/litmus.yaml", "arch: riscv64\n");
    scratch.write("it's here/.gitlab-ci.yml", "stages: [test]\n");
    let init = |options: &str| scratch.run(&format!("init \"it's here\" --ci gitlab {options}")).exits(0);
    init("").prints("kept litmus.yaml").prints("created litmus/backend.yaml");
    assert_eq!(scratch.read("it's here/litmus.yaml"), "arch: riscv64\n");
    init("--force")
        .prints("replaced litmus.yaml")
        .prints("unchanged .litmus/gate")
        .prints("to its `include`");
    assert_eq!(scratch.read("it's here/.gitlab-ci.yml"), "stages: [test]\n");
}

#[test]
fn a_hardware_job_passes_only_on_a_real_machine_of_its_architecture() {
    if common::missing(&["gcc", "objdump", "riscv64-linux-gnu-gcc", "qemu-riscv64"]) {
        return;
    }
    let scratch = project("");
    let riscv64 = || {
        let mut job = github_job(&scratch, "riscv64");
        job.env("LITMUS_TESTS", "litmus/tests").env("LITMUS_ARGS", "--runs=1");
        job
    };
    exits(riscv64().env_remove("LITMUS_ARCH"), 0);
    assert!(results(&scratch)[0]["engines"].as_array().unwrap().iter().any(|engine| engine["runs"] == 1));
    if !cfg!(target_arch = "riscv64") {
        exits(&mut riscv64(), 4);
        assert!(exits(riscv64().env("LITMUS_ARGS", "--runs=1\n--emulate"), 4).contains("emulated"));
    }
}

#[test]
fn the_gitlab_job_leaves_the_report_that_it_declares() {
    let scratch = project("--ci gitlab");
    let included = yaml(&scratch.read(".gitlab-ci.yml"))["include"][0]["local"].clone();
    let jobs = yaml(&scratch.read(included.as_str().unwrap()));
    let base = &jobs[jobs["litmus-models"]["extends"].as_str().unwrap()];
    let mut models = job(&scratch, &base["script"][0], &jobs["litmus-models"]["variables"]);
    exits(models.env("LITMUS_TESTS", "litmus/tests"), 0);
    assert!(scratch.read(base["artifacts"]["reports"]["junit"].as_str().unwrap()).contains("publish"));
}

#[test]
fn gitlab_makes_one_pipeline_for_a_push() {
    let jobs = yaml(&project("--ci gitlab").read(".litmus/gitlab.yml"));
    // The template's conditions are conjunctions of `$NAME` and `$NAME == "text"`.
    let starts = |variables: &[(&str, &str)]| {
        let holds = |term: &str| {
            let (name, wanted) =
                term.split_once(" == ").map_or((term, None), |(name, text)| (name, Some(text)));
            let is_wanted = |value| wanted.is_none_or(|text| text.trim_matches('"') == value);
            variables.iter().any(|&(its, value)| its == &name[1..] && is_wanted(value))
        };
        let applies = |rule: &&Value| rule["if"].as_str().is_none_or(|all| all.split(" && ").all(holds));
        jobs["workflow"]["rules"]
            .as_array()
            .unwrap()
            .iter()
            .find(applies)
            .is_some_and(|rule| rule["when"] != "never")
    };
    let (branch, open) = (("CI_COMMIT_BRANCH", "topic"), ("CI_OPEN_MERGE_REQUESTS", "group/project!1"));
    assert!(starts(&[("CI_PIPELINE_SOURCE", "push"), branch]));
    assert!(starts(&[("CI_PIPELINE_SOURCE", "merge_request_event"), open]));
    assert!(!starts(&[("CI_PIPELINE_SOURCE", "push"), branch, open]));
    assert!(starts(&[("CI_PIPELINE_SOURCE", "schedule"), branch, open]));
}

#[test]
fn the_actions_inputs_stay_text() {
    let scratch = Scratch::new();
    let odd = "-a b'$(touch made)*.yaml";
    scratch.write(odd, std::fs::read(common::repository("src/tools/init/files/publish.yaml")).unwrap());
    let tests = format!("{odd}\nread-membarrier-before\n");
    let inputs = [("tests", tests.as_str()), ("arch", "aarch64")];
    exits(&mut action(&scratch, &inputs), 0);
    assert_eq!(results(&scratch).len(), 2);
    exits(&mut action(&scratch, &[inputs[0], inputs[1], ("args", "--strict\n--jobs=1")]), 1);
    exits(&mut action(&scratch, &[("mode", "$(touch made)")]), 2);
    assert!(!scratch.path().join("made").exists());
}

#[test]
fn the_gate_installs_litmus_when_it_is_not_there() {
    let scratch = project("");
    let cargo = scratch.write("cargo/bin/cargo", "#!/bin/sh\necho \"cargo $*\"\nexit 1\n");
    exits(scratch.command("chmod").arg("+x").arg(&cargo), 0);
    std::os::unix::fs::symlink(which::which("rm").unwrap(), cargo.with_file_name("rm")).unwrap();
    let install = |source: &str| {
        let mut gate = scratch.command("/bin/sh");
        gate.args([".litmus/gate", "models"]).env("PATH", cargo.parent().unwrap());
        exits(gate.env("CARGO_HOME", scratch.path().join("cargo")).env("LITMUS_SOURCE", source), 4)
    };
    assert!(install("file:///a b").contains("cargo install --locked --git=file:///a b litmus-harness"));
    assert!(install("litmus").contains("cargo install --locked --path=litmus\n"));
    let unset = install("");
    assert!(unset.contains("set LITMUS_SOURCE") && !unset.contains("cargo install"));
}
