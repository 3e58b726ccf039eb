//! No command overwrites what it reads.

use crate::samples::with_samples;

#[test]
fn no_output_replaces_an_input_under_any_name() {
    let scratch = with_samples();
    scratch.write("litmus.yaml", "arch: riscv64\nengine: isa\n");
    scratch.write("parent.yml", "name: parent\nextends: stdatomic\n");
    scratch
        .write("child.yml", "name: child\nextends: parent.yml\nc: {include_dirs: [.], includes: [mine.h]}\n");
    scratch.write("mine.h", "/* precious */\n");
    std::os::unix::fs::symlink("unfenced.yaml", scratch.path().join("link.json")).unwrap();
    scratch.run("run fenced.yaml -o saved.json").exits(0);
    for (command, input) in [
        ("run unfenced.yaml -f json=unfenced.yaml -o other.xml", "unfenced.yaml"),
        ("run . -o link.json", "unfenced.yaml"),
        ("run fenced.yaml -f json=../work/litmus.yaml", "litmus.yaml"),
        ("run fenced.yaml -b child.yml -f html=parent.yml", "parent.yml"),
        ("export fenced.yaml -b child.yml --to c -o mine.h", "mine.h"),
        ("export unfenced.yaml --to herd -o unfenced.yaml", "unfenced.yaml"),
        ("explain unfenced.yaml --svg unfenced.yaml", "unfenced.yaml"),
        ("explain unfenced.yaml --save unfenced.yaml", "unfenced.yaml"),
        ("fix unfenced.yaml --out unfenced.yaml", "unfenced.yaml"),
        ("merge saved.json -o saved.json", "saved.json"),
        ("report saved.json -f html=saved.json", "saved.json"),
    ] {
        let before = scratch.read(input);
        scratch.run(command).exits(2).complains("it is an input");
        assert_eq!(scratch.read(input), before, "{command}");
    }
    assert!(!scratch.path().join("other.xml").exists());
    scratch.run("run unfenced.yaml -o saved.json").exits(1);
    assert!(scratch.read("saved.json").contains("unfenced"));
}
